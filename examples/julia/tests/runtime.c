// A generational collector that reads Julia's frames. It runs at every allocation, and spoils
// whatever is not rooted. An object's type is the number of references that it begins with, times 16.
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MARKED = 1, OLD = 2, MOST = 1 << 12 };

typedef struct Frame {
  size_t count_times_four;
  struct Frame *caller;
  void *roots[];
} Frame;

static Frame *newest;
static struct { uintptr_t *header; size_t size; } objects[MOST];
static void *queued[MOST];
static size_t object_count, queued_count;

static void mark(void **object);

static void scan(void **object) {
  for (size_t field = 0; field < ((uintptr_t *)object)[-1] >> 4; field++) mark(object[field]);
}

static void mark(void **object) {
  if (!object) return;
  uintptr_t *header = (uintptr_t *)object - 1;
  if (*header == UINTPTR_MAX) abort();
  if (*header & MARKED) return;
  *header |= OLD | MARKED;
  scan(object);
}

static void sweep(void) {
  for (Frame *frame = newest; frame; frame = frame->caller)
    for (size_t root = 0; root < frame->count_times_four / 4; root++) mark(frame->roots[root]);
  for (size_t at = 0; at < object_count; at++)
    if (!(*objects[at].header & MARKED)) memset(objects[at].header, 0xff, objects[at].size + 8);
}

// It looks into an old object only if a barrier has queued that.
void collect_young(void) {
  while (queued_count) mark(queued[--queued_count]);
  sweep();
}

void collect(void) {
  for (size_t at = 0; at < object_count; at++)
    if (*objects[at].header != UINTPTR_MAX) *objects[at].header &= ~(uintptr_t)(OLD | MARKED);
  queued_count = 0;
  sweep();
}

void ijl_gc_queue_root(uintptr_t *object) {
  object[-1] &= ~(uintptr_t)MARKED;
  queued[queued_count++] = object;
}

void *ijl_gc_alloc_typed(void *thread, size_t size, uintptr_t type) {
  (void)thread;
  collect();
  if (object_count == MOST) abort();
  uintptr_t *header = calloc(1, size + 8);
  *header = type;
  objects[object_count].header = header;
  objects[object_count++].size = size;
  return header + 1;
}

Frame **get_pgcstack(void) __asm__("julia.get_pgcstack");
Frame **get_pgcstack(void) { return &newest; }

char task[256];
jmp_buf handler;
static Frame *newest_at_handler;

void enter_handler(void) { newest_at_handler = newest; }

void throw_error(void) {
  collect();
  newest = newest_at_handler;
  longjmp(handler, 1);
}

void print(int64_t number) { printf("%lld\n", (long long)number); }
