// Finds roots by the section `frametable`, and moves each box of one number that they name.
#include <stdint.h>
#include <stdlib.h>

typedef struct { int32_t distance, frame_size, count, offsets[]; } Entry;
typedef struct Box { int64_t number; struct Box *moved_to; } Box;

extern const int32_t __start_frametable[], __stop_frametable[];

static const Entry *find(const char *return_address) {
  for (const int32_t *word = __start_frametable; word < __stop_frametable;) {
    const Entry *entry = (const Entry *)word;
    if ((const char *)entry + entry->distance == return_address) return entry;
    // A zero is padding between the parts of two object files.
    word += entry->distance ? 3 + entry->count : 1;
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
  for (const Entry *entry; (entry = find(((char **)sp)[-1])); sp += entry->frame_size + 8)
    for (int i = 0; i < entry->count; i++) {
      Box **root = (Box **)(sp + entry->offsets[i]), *old = *root;
      if (old && !old->moved_to) *old = (Box){-1, make(old->number)};
      if (old) *root = old->moved_to;
    }
  return make(number);
}
