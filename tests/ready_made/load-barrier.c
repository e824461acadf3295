/* A collector that moves the root's children, and leaves its fields pointing at the old places. */

#include "heap.h"

uint64_t gc_bad_mask;
static Object *forwarded[CAPACITY];

void collect(void) {
  for (int i = 0; i < 2; i++) {
    Object *old = root->fields[i];
    forwarded[old - heap] = new_object(old->number);
    /* The bad bit is past the fields, so a reference that keeps it reads this. */
    memset(old, 0xFF, sizeof *old);
    root->fields[i] = (Object *)((uintptr_t)old | 64);
  }
  gc_bad_mask = 64;
}

Object *gc_load_slow(Object **slot, Object *value) {
  Object *old = (Object *)((uintptr_t)value & ~gc_bad_mask);
  return *slot = forwarded[old - heap];
}
