/* A collector that reads its root when a cycle starts, and traces from there when the cycle ends. */

#include "heap.h"

uint8_t gc_marking;
static Object *pending[CAPACITY];
static int pending_count;

void gc_satb_enqueue(Object *old) { pending[pending_count++] = old; }

void gc_satb_enqueue_range(Object *object, Object **destination, int64_t bytes) {
  for (int i = 0; i < 2; i++) {
    Object **slot = &object->fields[i];
    if (slot >= destination && (char *)slot < (char *)destination + bytes) gc_satb_enqueue(*slot);
  }
}

void start_marking(void) {
  gc_marking = 1;
  gc_satb_enqueue(root);
}

void finish_marking(void) {
  while (pending_count) mark(pending[--pending_count]);
  gc_marking = 0;
  sweep();
}
