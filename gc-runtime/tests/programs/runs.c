// Runs of references outside the stack: added as roots, or traced through the table of a frame.
#include "mover.h"

static size_t visit_globals(void) {
  moved = 0;
  tenure_roots_visit_globals(roots, move, NULL);
  return moved;
}

int main(void) {
  roots = tenure_roots_new();
  void *number = (void *)8, *frame[] = {object(1), number, NULL, number, object(2), object(3)};
  assert(tenure_roots_add_run(roots, frame, 1, 8) && !tenure_roots_add_run(roots, frame, 3, 16));
  tenure_roots_add_global(roots, frame);
  assert(visit_globals() == 2);
  assert(tenure_roots_remove_run(roots, frame) && !tenure_roots_remove_run(roots, frame));
  assert(visit_globals() == 1);

  size_t table[] = {2, (size_t)frame, 3, 16, (size_t)&frame[5], 1, 8};
  moved = 0;
  tenure_trace_frame(table, move, NULL);
  assert(moved == 3 && frame[1] == number && frame[3] == number);
  printf("%ld\n%ld\n%ld\n", *(long *)frame[0], *(long *)frame[4], *(long *)frame[5]);
}
