// Three fibers wait while their objects move. One is abandoned, and one ends on another thread.
#include "mover.h"
#include <pthread.h>
#include <stdlib.h>
#include <ucontext.h>

enum { FIBERS = 3, STACK_SIZE = 1 << 18 };
static TenureFibers *fibers;
static ucontext_t scheduler, contexts[FIBERS];
static const TenureContext *suspended[FIBERS];
static long current;
static void **queue[FIBERS + 1];
static size_t queued;

static void switch_out(const TenureContext *stack, void *data) {
  (void)data;
  suspended[current] = stack;
  swapcontext(&contexts[current], &scheduler);
}

static void switch_in(const TenureContext *stack, void *data) {
  (void)stack, (void)data;
  swapcontext(&scheduler, &contexts[current]);
}

static void *resume(void *fiber) {
  current = (long)fiber;
  tenure_fibers_suspend(fibers, switch_in, NULL);
  return NULL;
}

// The walk of the running stack ends at its base. The others are the scheduler's and older fibers.
static void collect_and_yield(void) {
  collect();
  assert(frames == 1 && tenure_roots_visit_fibers(roots, fibers, move, NULL) == 1 + (size_t)current);
  tenure_fibers_suspend(fibers, switch_out, NULL);
}

static void body(void *data) { printf("%ld\n", hold(data, 1, collect_and_yield)); }
static void start(void) { tenure_fibers_enter(fibers, body, object(10 + current)); }

static void enqueue(void **slot, const void *metadata, void *data) {
  (void)metadata, (void)data;
  queue[queued++] = slot;
}

static void spawn(long i) {
  getcontext(&contexts[i]);
  contexts[i].uc_stack = (stack_t){.ss_sp = malloc(STACK_SIZE), .ss_size = STACK_SIZE};
  contexts[i].uc_link = &scheduler;
  makecontext(&contexts[i], start, 0);
  resume((void *)i);
}

static void schedule(void) {
  for (long i = 0; i < FIBERS; i++) spawn(i);
  assert(tenure_fibers_forget(fibers, suspended[1]) && !tenure_fibers_forget(fibers, suspended[1]));
  memset(contexts[1].uc_stack.ss_sp, -1, STACK_SIZE);

  assert(tenure_roots_scan_fibers(roots, fibers, enqueue, NULL) == 2 && queued == 2);
  for (size_t i = 0; i < queued; i++) move(queue[i], NULL, NULL);
  tenure_roots_update_derived(roots);

  pthread_t thread;
  assert(pthread_create(&thread, NULL, resume, (void *)2) == 0 && pthread_join(thread, NULL) == 0);
  resume(0);
}

int main(void) {
  roots = tenure_roots_new();
  fibers = tenure_fibers_new(NULL);
  printf("%ld\n", hold(object(1), 1, schedule));
  assert(tenure_roots_visit_fibers(roots, fibers, move, NULL) == 0);
  tenure_fibers_free(fibers);
}
