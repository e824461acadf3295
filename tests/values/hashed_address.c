// A table that is keyed by address is rebuilt after each collection. The optimiser may not keep an old hash.
// gc: tagged
#include "values.h"

void tenure_collect(void);

static Ref number(int64_t n) { return (Ref)(uintptr_t)(2 * n + 1); }
static uint64_t hash(Ref v) { return ((uintptr_t)v >> 4) % 61; }
static Ref MANAGED *fields(Ref v) { return (Ref MANAGED *)((uintptr_t)v & ~(uintptr_t)7); }

static void show(Ref *v) {
  tenure_collect();
  tenure_print((int64_t)(uintptr_t)fields(*v)[0] >> 1);
}

static Ref table[61];

NOINLINE static void put(Ref v) {
  for (int i = 0; i < 61; i++) table[i] = number(0);
  table[hash(v)] = v;
}

int main(void) {
  __attribute__((cleanup(show))) Ref key = tenure_alloc(1, 0) + 2;
  int found = 0;
  for (int round = 0; round < 20; round++) {
    tenure_collect();
    put(key);
    found += table[hash(key)] == key;
  }
  fields(key)[0] = number(found);
  return 0;
}
