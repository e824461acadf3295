// The test renames the map of `hold`, so that the runtime knows it only as a JIT's would be known.
#include "mover.h"

extern char __start_jit_map[], __stop_jit_map[];

int main(void) {
  size_t size = __stop_jit_map - __start_jit_map;
  roots = tenure_roots_new();
  assert(tenure_roots_register(roots, __start_jit_map, size - 8) == 0);
  puts(tenure_roots_error(roots));

  for (int round = 0; round < 2; round++) {
    uint64_t map = tenure_roots_register(roots, __start_jit_map, size);
    assert(hold(object(7), 1, collect) == 7 && frames == 1 && moved == 1);
    assert(tenure_roots_register(roots, __start_jit_map, size) == 0);
    assert(tenure_roots_unregister(roots, map) && !tenure_roots_unregister(roots, map));
    assert(hold(object(8), 1, collect) == 8 && frames == 0);
  }
  puts(tenure_roots_error(roots));
}
