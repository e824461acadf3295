#include "../../addresses/judge.h"

#define MANAGED __attribute__((address_space(1)))

struct Pair {
  Box first, second;
};

NOINLINE void stop(void) { rt_collect(); }

NOINLINE long work(Box arg, long n) {
  Box local = box(n), unused = box(33), changed = arg;
  long MANAGED *words = (long MANAGED *)rt_alloc(0, 32), *inside = words + 1;
  struct Pair pair = {local, arg};
  long index = inside - words;
  words[index] = 44, words[2] = 55;
  stop();
  for (int i = 0; i < 1; i++) {
    Box scoped = box(66);
    changed = scoped; // Line 20.
    inside++;
    stop();
  }
  stop();
  return local->v + arg->v;
}

int main(void) { rt_print(work(box(11), 22)); }
