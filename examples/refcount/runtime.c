// Deferred reference counting, for one thread. Cycles are never freed.
#include <stdio.h>
#include <stdlib.h>

#include "../roots.h"

typedef struct Header { struct Header *older; int64_t count, recount, references; } Header;
#define HEADER(object) ((Header *)(object) - 1)

static Header *newest;
static char *low, *high;
static int64_t change;

void *rc_alloc(int64_t references, int64_t bytes) {
  Header *header = calloc(1, sizeof *header + 8 * references + bytes);
  *header = (Header){newest, 0, 0, references};
  newest = header;
  return header + 1;
}

void rc_replaced(void *old, void *new) {
  if (old) HEADER(old)->count--;
  if (new) HEADER(new)->count++;
}

static void visit_fields(Header *header, Visitor *visit) {
  visit_run((Run){(char *)(header + 1), header->references, 8}, visit);
}

static void retain(void **slot) { HEADER(*slot)->count++; }
static void release(void **slot) { HEADER(*slot)->count--; }
static void adjust(void **slot) {
  if (low <= (char *)slot && (char *)slot < high) HEADER(*slot)->count += change;
}

// Without an object, only the slots of globals count.
void rc_adjust(void *object, char *start, int64_t bytes, int64_t by) {
  low = start, high = start + bytes, change = by;
  object ? visit_fields(HEADER(object), adjust) : visit_globals(adjust);
}

// Frees the objects that nothing holds, and returns how many.
int64_t rc_collect(void) {
  int64_t freed = 0;
  visit_frames(retain);
  for (int64_t before = -1; before != freed;) {
    before = freed;
    for (Header **link = &newest, *header; (header = *link);)
      if (header->count) link = &header->older;
      else *link = header->older, visit_fields(header, release), free(header), freed++;
  }
  visit_frames(release);
  return freed;
}

static void tally(void **slot) { HEADER(*slot)->recount++; }

// Prints each count, newest first, and ends the program if one differs from a recount of the heap.
void rc_audit(void) {
  for (Header *it = newest; it; it = it->older) it->recount = 0;
  for (Header *it = newest; it; it = it->older) visit_fields(it, tally);
  visit_globals(tally);
  for (Header *it = newest; it; it = it->older) {
    printf("%d%c", (int)it->count, it->older ? ' ' : '\n');
    if (it->count != it->recount) exit(1);
  }
}
