// The functions of tenure_gc.h, on Boehm's collector. Compile it with the program, and link with -lgc.
#define _GNU_SOURCE
#define GC_THREADS
#include <gc/gc.h>
#include <gc/gc_inline.h>
#include <gc/gc_mark.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "../../gc-runtime/include/tenure_gc.h"

static _Noreturn void fail(const char *message) {
  fflush(NULL);
  fprintf(stderr, "tenure: error: %s\n", message);
  _Exit(70);
}

static void *checked(void *memory) {
  if (!memory) fail("the system is out of memory");
  return memory;
}

// The tables below change only under the collector's lock, which a collection holds.
#define LOCKED(statement) (GC_alloc_lock(), (statement), GC_alloc_unlock())

static uintptr_t tag_bits;
static size_t prefix;
static bool has_layout;

#include "roots.h"
#include "threads.h"
#include "ties.h"

// ---- The layout. Objects are scanned conservatively, so little of it matters.

void tenure_use_tags(uint32_t space, uint64_t mask, uint64_t immediate_bits, const uint64_t *tags, size_t count) {
  (void)space, (void)immediate_bits;
  uint64_t used = count ? 0 : mask;
  for (size_t i = 0; i < count; i++) used |= tags[i];
  if (used >= 16 || (mask & 16 && mask % 32 == 31))
    fail("Boehm's collector follows only tags in the low four bits of a reference, so it cannot have NaN-boxing");
  tag_bits |= mask % 16;
}

void tenure_use_compression(uint32_t shift, uint64_t *base) {
  (void)shift, (void)base;
  fail("Boehm's collector cannot follow compressed references");
}

void tenure_use_barrier(int32_t is_present) { (void)is_present; }

void tenure_use_layout(size_t bytes, TenureSize size, TenureTrace trace) {
  (void)size, (void)trace;
  prefix = bytes, has_layout = true;
}

void tenure_use_shapes(size_t bytes, uint64_t index_mask, const TenureShape *shapes, size_t count) {
  (void)index_mask, (void)shapes, (void)count;
  prefix = bytes, has_layout = true;
}

// ---- Allocating

static _Atomic TenureOutOfMemory on_out_of_memory;

// A handler that allocates may be asked again, but not without end. It need not return.
static bool ask(TenureOutOfMemory handler, size_t bytes) {
  static _Thread_local uintptr_t outer, depth;
  uintptr_t here = (uintptr_t)__builtin_frame_address(0);
  uintptr_t outer_before = outer, depth_before = depth;
  depth = here < outer ? depth + 1 : 0, outer = here;
  bool tries_again = depth < 16 && handler(bytes);
  outer = outer_before, depth = depth_before;
  return tries_again;
}

static char *allocate(size_t bytes, bool has_references) {
  // A tagged reference must point inside even an empty object.
  size_t size = bytes > prefix + tag_bits ? bytes : prefix + tag_bits;
  for (;;) {
    char *memory = has_references ? GC_MALLOC(size) : GC_MALLOC_ATOMIC(size);
    if (memory) return has_references ? memory : memset(memory, 0, size);
    TenureOutOfMemory handler = on_out_of_memory;
    if (!handler || !ask(handler, bytes)) fail("the heap is full");
    // Having just failed, Boehm would not look for what the handler has let go of.
    GC_gcollect();
  }
}

TenureRef tenure_alloc(size_t references, size_t bytes) {
  size_t size;
  if (has_layout) fail("this program has its own layout, so it must call tenure_new, not tenure_alloc");
  if (__builtin_mul_overflow(references, sizeof(void *), &size) || __builtin_add_overflow(size, bytes, &size))
    fail("tenure_alloc asks for more than the address space");
  return allocate(size, references);
}

TenureRef tenure_new(uint64_t header, size_t bytes) {
  if (!has_layout) fail("call tenure_use_layout or tenure_use_shapes before tenure_new");
  return (char *)memcpy(allocate(bytes, true), &header, sizeof header) + prefix;
}

void tenure_write(TenureRef object, TenureRef slot, TenureRef value) { (void)object, (void)slot, (void)value; }
void tenure_copy(TenureRef object, TenureRef destination, size_t bytes) { (void)object, (void)destination, (void)bytes; }
void tenure_poll(void) {}
void tenure_collect(void) { GC_gcollect(); }
void tenure_limit_heap(size_t bytes) { GC_set_max_heap_size(bytes ? bytes : 1); }
void tenure_on_out_of_memory(TenureOutOfMemory handler) { on_out_of_memory = handler; }

uint64_t tenure_hash(TenureRef object) {
  uint64_t bits = (uintptr_t)(GC_base(object) ? GC_base(object) : object) * 0x9E3779B97F4A7C15u;
  return bits ^ bits >> 29;
}

// ---- Watching

static TenureStatistics totals;
static bool is_logged;

static uint64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

static void on_event(GC_EventType event) {
  static uint64_t began;
  if (event == GC_EVENT_START) began = now();
  if (event == GC_EVENT_MARK_END) settle_ties();
  if (event != GC_EVENT_END) return;
  free_dead_ties();
  struct GC_prof_stats_s heap;
  GC_get_prof_stats_unsafe(&heap, sizeof heap);
  uint64_t pause = now() - began;
  totals.full_collections = ++totals.collections;
  totals.pause_nanoseconds += pause;
  if (pause > totals.longest_pause_nanoseconds) totals.longest_pause_nanoseconds = pause;
  totals.heap_bytes = heap.heapsize_full - heap.free_bytes_full;
  if (is_logged)
    fprintf(stderr, "tenure: collection %llu, full: %llu KiB, %.3f ms\n", (unsigned long long)totals.collections,
            (unsigned long long)totals.heap_bytes >> 10, pause / 1e6);
}

static void count_one(void *object, size_t size, void *count) {
  (void)object, (void)size;
  ++*(uint64_t *)count;
}

// An upper bound: whatever looks like a pointer keeps an object alive.
uint64_t tenure_live_objects(void) {
  uint64_t count = 0;
  LOCKED(GC_enumerate_reachable_objects_inner(count_one, &count));
  return count;
}

uint64_t tenure_collections(void) {
  uint64_t count;
  LOCKED(count = totals.collections);
  return count;
}

void tenure_statistics(TenureStatistics *statistics) {
  LOCKED(*statistics = totals);
  statistics->live_objects = tenure_live_objects();
}

void tenure_print(int64_t number) { printf("%lld\n", (long long)number); }

// The priority puts this ahead of the program's own constructors, which may allocate.
__attribute__((constructor(101))) static void start(void) {
  const char *log = getenv("TENURE_GC_LOG");
  is_logged = log && *log && strcmp(log, "0");
  GC_INIT();
  GC_set_warn_proc(GC_ignore_warn_proc);
  // Without this, it gives up at its limit before it has collected.
  GC_set_max_retries(2);
  GC_set_on_collection_event(on_event);
  start_roots();
  start_threads();
}
