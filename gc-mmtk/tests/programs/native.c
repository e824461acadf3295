#include "native.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tenure_gc.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

void failed(int line) {
  printf("line %d fails\n", line);
  exit(1);
}

int64_t milliseconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

typedef struct { pthread_t id; int64_t (*body)(int64_t), argument; bool detaches; } Thread;

static void *run(void *data) {
  Thread *thread = data;
  if (!tenure_attach_thread() || tenure_attach_thread()) failed(__LINE__);
  int64_t result = thread->body(thread->argument);
  if (thread->detaches) tenure_detach_thread();
  return (void *)result;
}

static void *start(Thread wanted) {
  Thread *thread = memcpy(malloc(sizeof wanted), &wanted, sizeof wanted);
  pthread_create(&thread->id, NULL, run, thread);
  return thread;
}

void *start_attached(int64_t (*body)(int64_t), int64_t argument) { return start((Thread){0, body, argument, true}); }
void *start_and_forget(int64_t (*body)(int64_t), int64_t argument) { return start((Thread){0, body, argument, false}); }

void *join(void *thread) {
  void *result;
  pthread_join(((Thread *)thread)->id, &result);
  free(thread);
  return result;
}

static struct { pthread_t elder; int64_t (*body)(int64_t), first, last; } heir;

static void *inherit(void *unused) {
  pthread_join(heir.elder, NULL);
  for (int64_t i = heir.first; i <= heir.last; i++) join(start_and_forget(heir.body, i));
  // No thread of the collector's may end the process before this one has.
  usleep(50000), puts("done");
  return NULL;
}

void outlive_this_thread(int64_t (*body)(int64_t), int64_t first, int64_t last) {
  pthread_t id;
  heir.elder = pthread_self(), heir.body = body, heir.first = first, heir.last = last;
  pthread_create(&id, NULL, inherit, NULL);
}

void *fill_slowly(void *data) {
  Fill *fill = data;
  for (size_t i = 0; i < fill->count; i++) {
    while (i == fill->count / 2 && fill->until && !*fill->until) usleep(100);
    fill->bytes[i] = fill->byte;
  }
  return NULL;
}

void *call_back(void *body) {
  tenure_enter_fiber((void (*)(void *))body, NULL);
  return NULL;
}

static void *free_handle(void *handle) {
  tenure_handle_free(handle);
  return NULL;
}

void *free_on_another_thread(void *handle) {
  pthread_t id;
  pthread_create(&id, NULL, free_handle, handle);
  pthread_join(id, NULL);
  return NULL;
}

#ifndef CONSERVATIVE
static struct { ucontext_t context; void (*body)(void *); const TenureContext *stack; } fibers[3];

static void begin(int fiber) { tenure_enter_fiber(fibers[fiber].body, NULL); }

void make_fiber(int fiber, void (*body)(void *)) {
  ucontext_t *context = &fibers[fiber].context;
  fibers[fiber].body = body;
  getcontext(context);
  context->uc_stack = (stack_t){.ss_sp = malloc(1 << 20), .ss_size = 1 << 20};
  context->uc_link = &fibers[2].context;
  makecontext(context, (void (*)(void))begin, 1, fiber);
}

static void away(const TenureContext *stack, void *data) {
  int *numbers = data;
  fibers[numbers[0]].stack = stack;
  swapcontext(&fibers[numbers[0]].context, &fibers[numbers[1]].context);
}

void switch_fiber(int from, int to) { tenure_suspend_fiber(away, (int[]){from, to}); }

void drop_fiber(int fiber) {
  tenure_forget_fiber(fibers[fiber].stack);
  free(memset(fibers[fiber].context.uc_stack.ss_sp, 0xDA, 1 << 20));
}
#endif

// After the header and its padding, a pair has a number and two fields.
static size_t prefix, field_size;
enum { BODY = 16 };

static uint64_t header_of(const void *object) { return *(const uint64_t *)((const char *)object - prefix); }

static size_t size(const void *object) {
  uint64_t shape = header_of(object) & 0xFF, length = header_of(object) >> 32;
  return BODY + (shape == PAIR ? 8 + 2 * field_size : shape == VECTOR ? length * field_size : length);
}

static void trace(void *object, TenureFieldVisitor visit, void *data) {
  uint64_t shape = header_of(object) & 0xFF, length = header_of(object) >> 32;
  char *first = (char *)object - prefix + BODY + (shape == PAIR ? 8 : 0);
  for (size_t i = 0; i < (shape == PAIR ? 2 : shape == VECTOR ? length : 0); i++) visit(first + i * field_size, 0, data);
}

void describe_by_callbacks(size_t before, size_t bytes) {
  prefix = before, field_size = bytes;
  tenure_use_layout(prefix, size, trace);
}

void describe_by_table(size_t before, size_t bytes) {
  int32_t first = BODY + 8 - before, pair[] = {first, first + bytes}, element[] = {0}, length = 4 - before;
  TenureShape shapes[] = {
      {.size = BODY},
      [PAIR] = {.size = BODY + 8 + 2 * bytes, .fields = pair, .field_count = 2},
      [VECTOR] = {.size = BODY, .element_size = bytes, .element_fields = element, .element_field_count = 1, .length_offset = length},
      [BYTES] = {.size = BODY, .element_size = 1, .length_offset = length},
  };
  tenure_use_shapes(before, 0xFF, shapes, 4);
}
