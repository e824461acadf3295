// The entry points of examples/mmtk, on Boehm's collector. Link with -lgc.
#define GC_THREADS
#include <gc/gc.h>
#include <gc/gc_mark.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Noreturn void fail(const char *message) {
  fprintf(stderr, "tenure-boehm: error: %s\n", message);
  exit(70);
}

// The priority puts this ahead of the program's own constructors, which may allocate.
__attribute__((constructor(101))) static void start(void) { GC_INIT(); }

void *tenure_alloc(size_t references, size_t bytes) {
  size_t size;
  if (__builtin_mul_overflow(references, sizeof(void *), &size) || __builtin_add_overflow(size, bytes, &size))
    fail("tenure_alloc asks for more than the address space");
  void *object = references ? GC_MALLOC(size) : GC_MALLOC_ATOMIC(size);
  if (!object) fail("the heap is full; GC_MAXIMUM_HEAP_SIZE sets its size");
  return references ? object : memset(object, 0, size);
}

void tenure_poll(void) {}
void tenure_collect(void) { GC_gcollect(); }
void tenure_print(int64_t number) { printf("%lld\n", (long long)number); }

// The collector scans all globals anyway.
void tenure_add_root(void **slot) { (void)slot; }

// GC_INIT counts as the first.
uint64_t tenure_collections(void) { return GC_get_gc_no() - 1; }

static void count_one(void *object, size_t size, void *count) {
  (void)object, (void)size;
  ++*(uint64_t *)count;
}

static void *count_marked(void *count) {
  GC_enumerate_reachable_objects_inner(count_one, count);
  return NULL;
}

// An upper bound: whatever looks like a pointer keeps an object alive.
uint64_t tenure_live_objects(void) {
  uint64_t count = 0;
  GC_call_with_alloc_lock(count_marked, &count);
  return count;
}

typedef struct {
  pthread_t id;
  int64_t (*body)(int64_t), value;
} Thread;

static void *run(void *data) {
  Thread *thread = data;
  thread->value = thread->body(thread->value);
  return NULL;
}

Thread *tenure_spawn(int64_t (*body)(int64_t), int64_t argument) {
  Thread *thread = malloc(sizeof *thread);
  if (thread) *thread = (Thread){.body = body, .value = argument};
  if (!thread || pthread_create(&thread->id, NULL, run, thread)) fail("cannot start a thread");
  return thread;
}

int64_t tenure_join(Thread *thread) {
  pthread_join(thread->id, NULL);
  int64_t result = thread->value;
  free(thread);
  return result;
}

void *tenure_blocking(void *(*body)(void *), void *data) { return GC_do_blocking(body, data); }
