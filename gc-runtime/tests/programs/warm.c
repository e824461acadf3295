// Counts the allocations of each walk, through the linker's --wrap.
#include "mover.h"

static size_t allocations;
void *__real_malloc(size_t), *__real_calloc(size_t, size_t), *__real_realloc(void *, size_t);
void *__wrap_malloc(size_t size) { return allocations++, __real_malloc(size); }
void *__wrap_calloc(size_t n, size_t size) { return allocations++, __real_calloc(n, size); }
void *__wrap_realloc(void *old, size_t size) { return allocations++, __real_realloc(old, size); }

static void descend(void) {
  static long depth;
  long here = ++depth;
  assert(hold(object(here), 1, here == 100 ? collect : descend) == here);
  depth--;
}

int main(void) {
  roots = tenure_roots_new();
  for (volatile int walk = 0; walk < 3; walk++) {
    allocations = 0;
    descend();
    printf("%zu frames, %s\n", frames, allocations ? "allocated" : "no allocation");
  }
}
