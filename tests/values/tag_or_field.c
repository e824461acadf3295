// Seven is the tag of a vector, and also leads from a pair to its second field.
// gc: always-tagged
#include "values.h"

enum { PAIR = 1, VECTOR = 7 };

static volatile int64_t count = 2;

NOINLINE static Ref pair(void) { return tenure_alloc(0, 24) + PAIR; }

int main(void) {
  int64_t MANAGED *rest = (int64_t MANAGED *)(pair() + (8 - PAIR));
  for (int64_t i = 0; i < count; i++) tenure_collect(), rest[i] = i + 20;
  tenure_print(rest[count - 2] + rest[count - 1]);
}
