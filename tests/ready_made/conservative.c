/* A conservative collector. A word on the stack or in a register keeps the object that it points into. */

#include "heap.h"

static uintptr_t *stack_base;

int program(void);

int main(void) {
  stack_base = __builtin_frame_address(0);
  int status = program();
  fflush(stdout);
  return status;
}

__attribute__((noinline)) static void scan_stack(void) {
  for (uintptr_t *word = __builtin_frame_address(0); word < stack_base; word++)
    if (*word - (uintptr_t)heap < sizeof heap) mark(&heap[(*word - (uintptr_t)heap) / sizeof(Object)]);
}

/* It has no locals, which could hold stale addresses, and it saves every register in its frame. */
void collect(void) {
  __builtin_unwind_init();
  scan_stack();
  __asm__ volatile("" ::: "memory");
  sweep();
}
