// Suspends N fibers of three frames each, collects, and prints how many objects survived and how many
// fibers found theirs again. The time of the collection goes to standard error.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "../../../addresses/judge.h"
#include "fibers.h"

// From packed.c.
void start_packed(void (*body)(void *), void *data), yield_packed(void), finish_newest(void);

static long right;

NOINLINE static long third(long n) {
  Box own = box(n);
  yield_packed();
  return own->v;
}

NOINLINE static long second(long n) {
  Box own = box(n);
  long sum = third(n);
  return sum + own->v;
}

static void first(void *data) {
  Box own = box((long)data);
  long sum = second((long)data);
  right += sum + own->v == 3 * (long)data;
}

int main(int count, char **arguments) {
  long fibers = atol(arguments[1]);
  for (long i = 0; i < fibers; i++) start_packed(first, (void *)i);
  clock_t before = clock();
  rt_collect();
  fprintf(stderr, "%ld fibers: %.3f s\n", fibers, (double)(clock() - before) / CLOCKS_PER_SEC);
  rt_print(rt_live_objects());
  for (long i = 0; i < fibers; i++) finish_newest();
  rt_print(right);
}
