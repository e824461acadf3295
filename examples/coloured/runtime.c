// Moves objects lazily, for one thread. It frees nothing, and overwrites each copy that it leaves.
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "../roots.h"

typedef uintptr_t Word;
typedef struct Header { struct Header *older; Word *moved_to, cycle, references, bytes; } Header;
#define HEADER(object) ((Header *)(object) - 1)

Word coloured_good = 1, coloured_heals;
static Word cycle;
static Header *newest;

Word *coloured_alloc(Word references, Word bytes) {
  Header *header = calloc(1, sizeof *header + 8 * references + bytes);
  *header = (Header){newest, NULL, cycle, references, 8 * references + bytes};
  newest = header;
  return (Word *)(header + 1);
}

static Word *latest(Word reference) {
  Word *object = (Word *)(reference & ~(Word)3);
  return HEADER(object)->moved_to ? HEADER(object)->moved_to : object;
}

static Word relocate(Word reference) {
  Word *object = latest(reference);
  Header *old = HEADER(object);
  if (old->cycle == cycle) return (Word)object;
  old->moved_to = coloured_alloc(old->references, old->bytes - 8 * old->references);
  memcpy(old->moved_to, object, old->bytes);
  memset(object, 0xFC, old->bytes);
  return (Word)old->moved_to;
}

Word coloured_heal(Word *slot, Word found) {
  coloured_heals++;
  return *slot = relocate(found) | coloured_good;
}

void coloured_copied_in(Word *object, Word *to, Word bytes) {
  for (Word i = 0; i < bytes / 8 && to + i < object + HEADER(object)->references; i++)
    if (to[i]) to[i] |= coloured_good;
}

void coloured_copied_out(Word *object, Word *from, Word bytes, Word *to) {
  for (Word i = 0; i < bytes / 8 && from + i < object + HEADER(object)->references; i++)
    if (to[i]) to[i] = relocate(to[i]);
}

static void relocate_root(void **slot) { *slot = (void *)relocate((Word)*slot); }

// Makes every reference in the heap stale, and moves only the objects that roots name.
void coloured_flip(void) {
  // The bad colour is about to be good again, so no slot may keep it.
  for (Header *header = newest; header; header = header->older)
    for (Word i = 0, *slots = (Word *)(header + 1); !header->moved_to && i < header->references; i++)
      if (slots[i]) slots[i] = (Word)latest(slots[i]) | coloured_good;
  cycle++;
  coloured_good ^= 3;
  visit_frames(relocate_root);
  visit_globals(relocate_root);
}
