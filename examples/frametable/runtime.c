// Finds roots by the section `frametable`, and moves each box of one number that they name.
#include <stdint.h>
#include <stdlib.h>

typedef struct { int32_t distance; uint16_t frame_size, count, offsets[]; } Entry;
typedef struct Box { int64_t number; struct Box *moved_to; } Box;

extern const int64_t __start_frametable[], __stop_frametable[];

// The linker has joined many tables, each of which starts with its count.
static const Entry *find(const char *return_address) {
  for (const int64_t *word = __start_frametable; word < __stop_frametable;)
    for (int64_t left = *word++; left > 0; left--) {
      const Entry *entry = (const Entry *)word;
      if ((const char *)entry + entry->distance == return_address) return entry;
      word += 1 + (entry->count + 3) / 4;
    }
  return NULL;
}

static Box *make(int64_t number) {
  Box *box = malloc(sizeof *box);
  *box = (Box){number, NULL};
  return box;
}

Box *box(int64_t number) {
  char *sp = (char *)__builtin_frame_address(0) + 16;
  for (const Entry *entry; (entry = find(((char **)sp)[-1])); sp += entry->frame_size)
    for (int i = 0; i < entry->count; i++) {
      Box **root = (Box **)(sp + entry->offsets[i]), *old = *root;
      if (old && !old->moved_to) *old = (Box){-1, make(old->number)};
      if (old) *root = old->moved_to;
    }
  return make(number);
}
