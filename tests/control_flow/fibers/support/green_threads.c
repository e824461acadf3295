// Two green threads. The suspended one holds a reference while the other collects. Each macro is a mistake.
#include <pthread.h>
#include <stdlib.h>
#include <ucontext.h>

#include "../../../addresses/judge.h"
#include "fibers.h"

static ucontext_t scheduler, fiber;

static void to_fiber(const void *stack, void *data) { swapcontext(&scheduler, &fiber); }
static void to_scheduler(const void *stack, void *data) { swapcontext(&fiber, &scheduler); }

static void body(void *data) {
  Box x = box(7);
#ifdef SKIP_YIELD
  to_scheduler(NULL, NULL);
#else
  tenure_suspend_fiber(to_scheduler, NULL);
#endif
  rt_print(x->v);
}

static void start(void) {
#ifdef SKIP_ENTER
  body(NULL);
#else
  tenure_enter_fiber(body, NULL);
#endif
}

int main(void) {
  getcontext(&fiber);
  fiber.uc_stack = (stack_t){.ss_sp = malloc(1 << 20), .ss_size = 1 << 20};
  fiber.uc_link = &scheduler;
  makecontext(&fiber, start, 0);
  Box y = box(1);
#ifdef SKIP_RESUME
  to_fiber(NULL, NULL);
#else
  tenure_suspend_fiber(to_fiber, NULL);
#endif
  rt_collect();
  tenure_suspend_fiber(to_fiber, NULL);
  rt_print(y->v);
#ifdef JOIN_RUNNING
  pthread_t thread;
  pthread_create(&thread, NULL, (void *(*)(void *))start, NULL);
  pthread_join(thread, NULL);
#endif
#ifdef FORGET_RUNNING
  tenure_forget_fiber(&fiber);
#endif
}
