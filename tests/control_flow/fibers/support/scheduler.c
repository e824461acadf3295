// Fibers on makecontext. This file is not lowered.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include "fibers.h"

enum { STACK_SIZE = 1 << 16 };

struct Fiber {
  ucontext_t own, resumer;
  void (*body)(Fiber *, long);
  long argument;
  const void *suspended;
  int is_done;
  void *stack;
  pthread_t thread;
};

static void run(void *data) {
  Fiber *fiber = data;
  fiber->body(fiber, fiber->argument);
}

static void start(Fiber *fiber) {
  tenure_enter_fiber(run, fiber);
  fiber->is_done = 1;
}

Fiber *spawn(void (*body)(Fiber *, long), long argument) {
  Fiber *fiber = calloc(1, sizeof *fiber);
  fiber->body = body;
  fiber->argument = argument;
  fiber->stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  getcontext(&fiber->own);
  fiber->own.uc_stack = (stack_t){.ss_sp = fiber->stack, .ss_size = STACK_SIZE};
  fiber->own.uc_link = &fiber->resumer;
  makecontext(&fiber->own, (void (*)(void))start, 1, fiber);
  return fiber;
}

// A late visit of the stack faults.
static void release(Fiber *fiber) {
  mprotect(fiber->stack, STACK_SIZE, PROT_NONE);
  free(fiber);
}

static void switch_in(const void *stack, void *data) {
  Fiber *fiber = data;
  swapcontext(&fiber->resumer, &fiber->own);
}

static void switch_out(const void *stack, void *data) {
  Fiber *fiber = data;
  fiber->suspended = stack;
  swapcontext(&fiber->own, &fiber->resumer);
}

int resume(Fiber *fiber) {
  tenure_suspend_fiber(switch_in, fiber);
  if (!fiber->is_done) return 1;
  release(fiber);
  return 0;
}

void yield(Fiber *self) { tenure_suspend_fiber(switch_out, self); }

void abandon(Fiber *fiber) {
  tenure_forget_fiber(fiber->suspended);
  release(fiber);
}

static void *work(void *fiber) {
  tenure_suspend_fiber(switch_in, fiber);
  return NULL;
}

static void join(const void *stack, void *fiber) { pthread_join(((Fiber *)fiber)->thread, NULL); }

void resume_on_threads(Fiber **fibers, int count) {
  for (int i = 0; i < count; i++) pthread_create(&fibers[i]->thread, NULL, work, fibers[i]);
  for (int i = 0; i < count; i++) tenure_suspend_fiber(join, fibers[i]);
}

long thread_number(void) { return gettid(); }
