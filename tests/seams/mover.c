// Moves every object at every safepoint, by frames of the form { older, count, slots... }.
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

typedef struct Frame { struct Frame *older; int64_t count; void *slots[]; } Frame;
typedef struct { void *moved_to; int64_t references, words, cycle; void *fields[]; } Object;

Frame *newest_frame;
void *poll_page;
static void *arena[1 << 16], **top = arena;
static int64_t cycle, faults;

static void *allocate(int64_t references, int64_t words) {
  Object *object = (Object *)top;
  top += 4 + words;
  *object = (Object){NULL, references, words, cycle};
  return object->fields;
}

static void forward(void **slot) {
  Object *old = *slot ? (Object *)*slot - 1 : NULL;
  if (!old || old->cycle == cycle) return;
  if (!old->moved_to) {
    void **copy = old->moved_to = allocate(old->references, old->words);
    memcpy(copy, old->fields, 8 * old->words);
    memset(old->fields, 0xFF, 8 * old->words);
    for (int i = 0; i < old->references; i++) forward(&copy[i]);
  }
  *slot = old->moved_to;
}

void rt_collect(void) {
  cycle++;
  for (Frame *frame = newest_frame; frame; frame = frame->older)
    for (int i = 0; i < frame->count; i++) forward(&frame->slots[i]);
}

void *rt_alloc(int64_t references, int64_t bytes) {
  rt_collect();
  return allocate(references, references + bytes / 8);
}

// The next poll that reads the page faults.
void rt_print(int64_t number) {
  printf("%d\n", (int)number);
  mprotect(poll_page, 1, PROT_NONE);
}

static void stop(int number) {
  if (++faults > 100) signal(number, SIG_DFL);
  rt_collect();
  mprotect(poll_page, 1, PROT_READ);
}

__attribute__((constructor)) static void begin(void) {
  poll_page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  signal(SIGSEGV, stop);
}

__attribute__((destructor)) static void end(void) { printf("faults=%d\n", (int)faults); }
