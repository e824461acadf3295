// `main` ends first. Then no thread is attached for a while, another collects, and the last one prints.
#include <pthread.h>

#include "common.h"

static List kept;

static int64_t grow(int64_t value) {
  kept = node(kept, value);
  churn(), tenure_collect();
  CHECK(kept->value == value && (value == 1 || kept->next->value == value - 1));
  return 0;
}

// With an argument, the heap is first used after `main` has ended.
int main(int argc, char **argv) {
  if (argc == 1) grow(1);
  outlive_this_thread(grow, argc == 1 ? 2 : 1, 3);
  pthread_exit(NULL);
}
