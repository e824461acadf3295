// The entry points of examples/mmtk, on Boehm's collector. Link with -lgc.
#define _GNU_SOURCE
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

// The collector scans aligned words of globals by itself, but no thread-local or malloc memory.
// Its own list of roots is too short for these, which change only under its lock.
static struct { char **slots; size_t count, room; } registered;
static GC_push_other_roots_proc push_stacks;

typedef struct { char *address; size_t count, stride; } Group;
extern const Group __start_tenure_globals[] __attribute__((weak)), __stop_tenure_globals[] __attribute__((weak));

static void push_slot(const char *slot) {
  void *reference;
  memcpy(&reference, slot, sizeof reference);
  GC_push_all_eager(&reference, &reference + 1);
}

static void push_roots(void) {
  for (size_t i = 0; i < registered.count; i++) push_slot(registered.slots[i]);
  for (const Group *group = __start_tenure_globals; group < __stop_tenure_globals; group++)
    if (((uintptr_t)group->address | group->stride) % sizeof(void *))
      for (size_t i = 0; i < group->count; i++) push_slot(group->address + i * group->stride);
  if (push_stacks) push_stacks();
}

// The priority puts this ahead of the program's own constructors, which may allocate.
__attribute__((constructor(101))) static void start(void) {
  GC_INIT();
  push_stacks = GC_get_push_other_roots();
  GC_set_push_other_roots(push_roots);
}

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

static void *add_slot(void *slot) {
  if (registered.count == registered.room) {
    registered.room = 2 * registered.room + 64;
    registered.slots = realloc(registered.slots, registered.room * sizeof *registered.slots);
    if (!registered.slots) fail("the system is out of memory");
  }
  return registered.slots[registered.count++] = slot;
}

void tenure_add_root(void **slot) { GC_call_with_alloc_lock(add_slot, slot); }

// One block holds a spawned thread's stack and the executable's thread-local variables.
static void *forget_own_slots(void *attributes) {
  void *start;
  size_t size, kept = 0;
  pthread_attr_getstack(attributes, &start, &size);
  for (size_t i = 0; i < registered.count; i++)
    if ((uintptr_t)registered.slots[i] - (uintptr_t)start >= size) registered.slots[kept++] = registered.slots[i];
  registered.count = kept;
  return NULL;
}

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
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes)) fail("cannot find the stack of a thread");
  GC_call_with_alloc_lock(forget_own_slots, &attributes);
  pthread_attr_destroy(&attributes);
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
