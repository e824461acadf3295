// Fibers hold references while others collect. One ends, and one is dropped.
#include "common.h"

enum { MAIN = 2, ROUNDS = 6 };
static int64_t totals[2];

static void count(int fiber) {
  List list = NULL;
  for (int i = 1; i <= ROUNDS; i++) {
    list = node(list, i);
    i % 2 ? churn() : tenure_collect();
    totals[fiber] = 0;
    for (List at = list; at; at = at->next) totals[fiber] += at->value;
    switch_fiber(fiber, MAIN);
  }
}

static void first(void *data) { count(0); }
static void second(void *data) { count(1); }

int main(void) {
  List kept = node(NULL, 42);
  make_fiber(0, first), make_fiber(1, second);
  for (int i = 0; i < ROUNDS; i++) switch_fiber(MAIN, 0), switch_fiber(MAIN, 1);
  switch_fiber(MAIN, 0), drop_fiber(1);
  tenure_collect();
  CHECK(totals[0] == 21 && totals[1] == 21 && tenure_live_objects() == 1 && kept->value == 42);
  puts("done");
}
