/* The heap that the test runtimes share: equal objects in one array, which a test can sweep. */

#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* Each object has a card of its own. */
typedef struct Object {
  _Alignas(512) struct Object *fields[2];
  int64_t number;
  int marked;
} Object;

enum { CAPACITY = 64, FREED = -1 };

static Object heap[CAPACITY];
static int allocated;

/* The program's only root, except under the conservative runtime. */
Object *root;

Object *new_object(int64_t number) {
  heap[allocated].number = number;
  return &heap[allocated++];
}

void print(int64_t number) { printf("%lld\n", (long long)number); }

static inline void mark(Object *object) {
  if (!object || object->marked) return;
  object->marked = 1;
  mark(object->fields[0]);
  mark(object->fields[1]);
}

/* Frees the unmarked objects, and leaves the others marked. */
static inline void sweep(void) {
  for (int i = 0; i < allocated; i++)
    if (!heap[i].marked) heap[i].number = FREED;
}
