// Global roots, and the metadata of a shadow root.
#include "mover.h"

extern void *llvm_gc_root_chain;
long hold_with_metadata(void *object, void (*callback)(void));

static void move_typed(void **slot, const void *metadata, void *data) {
  printf("metadata %ld\n", *(const long *)metadata);
  move(slot, metadata, data);
}

static void visit_typed(const TenureContext *thread, void *data) {
  assert(tenure_roots_visit(roots, thread, move_typed, data) == 1);
}

static void collect_shadow(void) { tenure_capture(llvm_gc_root_chain, visit_typed, NULL); }

int main(void) {
  static void *kept, *empty, *removed;
  roots = tenure_roots_new();
  void *old_kept = kept = object(1), *old_removed = removed = object(2);
  void **slots[] = {&kept, &kept, &empty, &removed};
  for (int i = 0; i < 4; i++) tenure_roots_add_global(roots, slots[i]);
  assert(tenure_roots_remove_global(roots, &removed) && !tenure_roots_remove_global(roots, &removed));
  tenure_roots_visit_globals(roots, move, NULL);
  assert(moved == 1 && kept != old_kept && *(long *)kept == 1 && removed == old_removed);

  assert(hold_with_metadata(object(3), collect_shadow) == 3 && moved == 2);
}
