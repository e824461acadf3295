// The `__sync` builtins move references as integers.
// gc: tagged
#include "values.h"

void tenure_collect(void);

typedef struct Node MANAGED *List;
struct Node { List next; int64_t value; };

static List head, table[4];

NOINLINE static List node(int64_t value) {
  List made = (List)tenure_alloc(1, 8);
  made->value = value;
  return made;
}

// Inserts after `at`.
NOINLINE static void insert(List at, int64_t value) {
  List made = node(value);
  do made->next = at->next;
  while (!__sync_bool_compare_and_swap(&at->next, made->next, made));
}

NOINLINE static List pop(List *top) {
  List first = *top;
  while (first && __sync_val_compare_and_swap(top, first, first->next) != first) first = *top;
  return first;
}

int main(void) {
  __sync_lock_test_and_set(&head, node(1));
  for (int i = 2; i <= 4; i++) insert(head, i);
  // The expected value is converted before the allocation.
  List old = __sync_val_compare_and_swap(&head, head, node(5));
  __sync_bool_compare_and_swap(&table[2], 0, old);
  tenure_collect();
  List rest = __sync_swap(&table[2]->next, 0);
  tenure_collect();
  __sync_lock_release(&rest->next->next);
  tenure_print(head->value), tenure_print(table[2]->value), tenure_print(!table[2]->next);
  for (List first; (first = pop(&rest)); tenure_collect()) tenure_print(first->value);
  return 0;
}
