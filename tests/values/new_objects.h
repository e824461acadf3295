// New objects that are filled by bytes between collections, where a bare address is a number.
// STRING and VECTOR are pointer tags.
#include "values.h"

#define BYTES(string) ((Ref)((uintptr_t)(string) - STRING))

static volatile int64_t length = 6;

// An allocator that no strategy lists.
NOINLINE static Ref allocate(int64_t references, int64_t bytes) { return tenure_alloc(references, bytes); }

static Ref tagged(Ref object, uintptr_t tag) { return (Ref)((uintptr_t)object + tag); }

static void fill(Ref string) {
  for (int64_t i = 0; i < length; i++) tenure_collect(), BYTES(string)[i] = i + 1;
}

static int64_t total(Ref string) {
  int64_t sum = 0;
  for (int64_t i = 0; i < length; i++) tenure_collect(), sum += BYTES(string)[i];
  return sum;
}

// The optimiser would make one tagging of the two.
NOINLINE static Ref tagged_in_each_arm(int is_filled) {
  if (!is_filled) return tagged(allocate(0, 64), STRING);
  Ref string = tagged(allocate(0, length), STRING);
  fill(string);
  return string;
}

NOINLINE static Ref tagged_after_the_arms(int is_filled) {
  Ref object;
  if (is_filled) {
    object = allocate(0, length);
    for (int64_t i = 0; i < length; i++) tenure_collect(), object[i] = 2;
  } else {
    object = allocate(0, 64);
  }
  return tagged(object, STRING);
}

// The optimiser would fold the tag away.
NOINLINE static int64_t never_leaves(void) {
  Ref string = tagged(allocate(0, length), STRING);
  fill(string);
  return total(string);
}

NOINLINE static int64_t never_tagged(void) {
  Ref scratch = tenure_alloc(0, length);
  for (int64_t i = 0; i < length; i++) tenure_collect(), scratch[i] = 3;
  return scratch[0] + scratch[length - 1];
}

NOINLINE static Ref tagged_either_way(int is_string) {
  Ref object = tenure_alloc(0, length);
  for (int64_t i = 0; i < length; i++) tenure_collect(), object[i] = 4;
  return is_string ? tagged(object, STRING) : tagged(object, VECTOR);
}

int main(void) {
  tenure_print(total(tagged_in_each_arm(length > 0)));
  tenure_print(total(tagged_after_the_arms(length > 0)));
  tenure_print(never_leaves());
  tenure_print(never_tagged());
  tenure_print(total(tagged_either_way(length > 0)));
}
