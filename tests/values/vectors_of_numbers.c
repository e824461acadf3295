// Loops that the optimiser vectorises, sorting by the bits of tagged integers, and a closure behind a tag.
// gc: tagged
#include "values.h"

void tenure_collect(void);

typedef Ref MANAGED *Fields;
typedef Ref (*Code)(Ref closure, Ref argument);

static Ref number(intptr_t n) { return (Ref)(n * 2 | 1); }
static intptr_t integer(Ref v) { return (intptr_t)v >> 1; }
static Fields fields(Ref v) { return (Fields)(v - 4); }
static Ref times(Ref a, Ref b) { return (Ref)(integer(a) * ((intptr_t)b - 1) + 1); }
static Ref least(Ref a, Ref b) { return (intptr_t)a < (intptr_t)b ? a : b; }

NOINLINE static Ref range(intptr_t count) {
  Ref vector = tenure_alloc(count, 0) + 4;
  for (intptr_t i = 0; i < count; i++) fields(vector)[i] = number(count - i);
  return vector;
}

static Ref scale(Ref closure, Ref n) {
  Ref product = times(((Fields)(closure - 2))[0], n);
  tenure_collect();
  return product;
}

NOINLINE static Ref scaler(Ref factor) {
  Fields closure = (Fields)tenure_alloc(1, 8);
  closure[0] = factor;
  *(Code MANAGED *)(closure + 1) = scale;
  return (Ref)((uintptr_t)closure ^ 2);
}

NOINLINE static Ref map(Ref closure, Ref vector, intptr_t count) {
  Ref mapped = range(count);
  for (intptr_t i = 0; i < count; i++) {
    Ref item = (*(Code MANAGED *)(closure + 6))(closure, fields(vector)[i]);
    fields(mapped)[i] = item;
  }
  return mapped;
}

NOINLINE static Ref reversed(Ref vector, intptr_t count) {
  Ref copy = range(count);
  for (intptr_t i = 0; i < count; i++) fields(copy)[i] = fields(vector)[count - 1 - i];
  return copy;
}

NOINLINE static Ref sum_and_least(Ref vector, intptr_t count) {
  intptr_t sum = 0;
  Ref low = fields(vector)[0];
  for (intptr_t i = 0; i < count; i++) sum += integer(fields(vector)[i]), low = least(low, fields(vector)[i]);
  tenure_collect();
  return number(1000 * sum + integer(low));
}

int main(int count, char **arguments) {
  intptr_t length = 39 + count;
  Ref all = range(length), triple = scaler(number(3));
  all = map(triple, all, length);
  tenure_print(integer(sum_and_least(reversed(all, length), length)));
  return 0;
}
