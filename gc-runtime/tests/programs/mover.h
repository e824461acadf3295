// The smallest moving collector, on the C interface. An object is four words.
#undef NDEBUG
#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <tenure_runtime.h>

typedef long Hold(void *object, long index, void (*callback)(void));
Hold hold;

static TenureRoots *roots;
static long heap[4096][4];
static size_t used, frames, moved;

// `hold(object(n), 1, ...)` returns n, unless it missed a move.
static inline void *object(long n) {
  heap[used][0] = heap[used][3] = n;
  return heap[used++];
}

static inline void move(void **slot, const void *metadata, void *data) {
  (void)metadata, (void)data;
  void *old = *slot;
  *slot = memcpy(heap[used++], old, sizeof *heap);
  memset(old, -1, sizeof *heap);
  moved++;
}

static inline void visit(const TenureContext *thread, void *data) {
  moved = 0;
  frames = tenure_roots_visit(roots, thread, move, data);
}

static inline void collect(void) { tenure_capture(NULL, visit, NULL); }
