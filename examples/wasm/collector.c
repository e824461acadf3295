// A copying collector for wasm32 that collects at every allocation, and spoils what it leaves behind.
#include <tenure_runtime.h>

typedef struct Cell {
  struct Cell *rest;
  int32_t number;
  struct Cell *copy;
} Cell;

// It is larger than what is live, so that an old address is not soon used again.
enum { CELLS = 4096 };

extern void *llvm_gc_root_chain;

static TenureRoots *roots;
static Cell ring[CELLS];
static uint32_t oldest, used;

static Cell *take(void) {
  if (used - oldest == CELLS) __builtin_trap();
  return &ring[used++ % CELLS];
}

static void forward(void **slot, const void *metadata, void *data) {
  (void)metadata, (void)data;
  Cell *cell = *slot;
  if (!cell->copy) {
    Cell *copy = take();
    *copy = *cell;
    cell->copy = copy;
  }
  *slot = cell->copy;
}

static void collect(const TenureContext *thread, void *data) {
  uint32_t first_copy = used;
  tenure_roots_visit(roots, thread, forward, data);
  tenure_roots_visit_globals(roots, forward, data);
  for (uint32_t scanned = first_copy; scanned != used; scanned++) {
    Cell *copy = &ring[scanned % CELLS];
    if (copy->rest) forward((void **)&copy->rest, NULL, data);
  }
  // Whatever follows one of these references traps.
  Cell *outside = (Cell *)0xFFFFFF00;
  for (; oldest != first_copy; oldest++) ring[oldest % CELLS] = (Cell){outside, -1, outside};
}

Cell *new_cell(void) {
  if (!roots) roots = tenure_roots_new();
  tenure_capture(llvm_gc_root_chain, collect, NULL);
  Cell *cell = take();
  *cell = (Cell){0};
  return cell;
}
