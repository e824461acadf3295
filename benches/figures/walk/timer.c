// Prints the milliseconds of the first walk, with the runtime's start-up, and of the fastest later one.
#include <stdio.h>
#include <stdlib.h>
#include <tenure_runtime.h>
#include <time.h>

enum { FRAMES = 100000, LATER_WALKS = 20 };

void descend(long depth, void *a, void *b);
void idle(void) {}
void use(void *a, void *b) { (void)a, (void)b; }

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static void count(void **slot, const void *metadata, void *total) {
  (void)slot, (void)metadata, ++*(long *)total;
}

static void visit(const TenureContext *thread, void *roots) {
  long total = 0;
  tenure_roots_visit(roots, thread, count, &total);
  if (total != 2 * FRAMES) abort();
}

void bottom(void) {
  double start = now();
  TenureRoots *roots = tenure_roots_new();
  tenure_capture(NULL, visit, roots);
  double first = now() - start, later = 1e9;
  for (int walk = 0; walk < LATER_WALKS; walk++) {
    start = now();
    tenure_capture(NULL, visit, roots);
    double time = now() - start;
    if (time < later) later = time;
  }
  printf("%f %f\n", first, later);
}

int main(void) {
  static long objects[2];
  descend(FRAMES, &objects[0], &objects[1]);
}
