/* What every generated program begins with. With PLAIN it needs no collector. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

#ifdef PLAIN
#include <stdio.h>
#include <stdlib.h>
#define MANAGED
#define tenure_alloc(references, bytes) calloc(8 * (references) + (bytes) + 1, 1)
#define tenure_collect() ((void)0)
#define tenure_print(number) printf("%ld\n", (long)(number))
#else
#define MANAGED __attribute__((address_space(1)))
void MANAGED *tenure_alloc(long references, long bytes);
void tenure_collect(void);
void tenure_print(long);
#endif

typedef struct Boxed MANAGED *Box;
struct Boxed {
  long v;
};

typedef struct Link MANAGED *List;
struct Link {
  List next;
  Box item;
  long key;
};

static inline Box box(long v) {
  Box made = tenure_alloc(0, 8);
  made->v = v;
  return made;
}

static inline List cons(Box item, List next) {
  List made = tenure_alloc(2, 8);
  made->next = next;
  made->item = item;
  made->key = item->v;
  return made;
}

/* Hides a number from the optimiser. */
static inline long opaque(long number) {
  volatile long kept = number;
  return kept;
}

/* These never collect, so they may be given interior pointers. */
static NOINLINE long leaf_sum(const long MANAGED *from, const long MANAGED *to) {
  long sum = 0;
  while (from != to) sum += *from++;
  return sum;
}

static NOINLINE long leaf_raw_sum(const long *from, long count) {
  return count ? *from + leaf_raw_sum(from + 1, count - 1) : 0;
}

static inline void leaf_swap(long MANAGED *a, long MANAGED *b) {
  long kept = *a;
  *a = *b;
  *b = kept;
}

static NOINLINE long leaf_distance(uintptr_t from, uintptr_t to) { return to - from; }

static NOINLINE long *leaf_step(long *from, long count) { return from + count; }

static NOINLINE void split(List list, Box *head, List *tail) {
  *head = list->item;
  tenure_collect();
  *tail = list->next;
}

static NOINLINE void fill_boxes(Box *boxes, long count) {
  for (long i = 0; i < count; i++) boxes[i] = box(i + count);
}

static NOINLINE long sum_boxes(const Box *boxes, long count) {
  long sum = 0;
  tenure_collect();
  for (long i = 0; i < count; i++) sum += boxes[i]->v;
  return sum;
}

static inline long MANAGED *numbers(long count) {
  long MANAGED *made = tenure_alloc(0, 8 * count);
  for (long i = 0; i < count; i++) made[i] = i * 7 % 11;
  return made;
}

static inline Box MANAGED *boxes(long count) {
  Box MANAGED *made = tenure_alloc(count, 0);
  for (long i = 0; i < count; i++) {
    Box item = box(i + 1);
    made[i] = item;
  }
  return made;
}

static Box global_box;
static Box global_boxes[4];
