/* A generational collector. Marked objects are old, and only those on dirty cards are scanned. */

#include "heap.h"

static uint8_t cards[CAPACITY];
uint8_t *gc_card_table;

__attribute__((constructor)) static void start(void) {
  gc_card_table = (uint8_t *)((uintptr_t)cards - ((uintptr_t)heap >> 9));
}

void collect(void) {
  mark(root);
  for (int i = 0; i < allocated; i++) {
    if (cards[i] == 1 && heap[i].marked) {
      mark(heap[i].fields[0]);
      mark(heap[i].fields[1]);
    }
    cards[i] = 0;
  }
  sweep();
}
