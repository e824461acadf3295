// C's atomic operations on references keep them visible, and have barriers.
#include <stdatomic.h>

#include "common.h"

typedef struct { _Atomic(List) top; List plain; } Stack;

static APART void push(Stack HEAP *stack, int64_t value) {
  List top = atomic_load(&stack->top), made = node(top, value);
  while (!atomic_compare_exchange_weak(&stack->top, &top, made)) made = node(top, value);
}

static APART bool replace(Stack HEAP *stack, List *expected, List made, int order) {
  return __atomic_compare_exchange_n(&stack->plain, expected, made, false, order, __ATOMIC_RELAXED);
}

int main(int argc, char **argv) {
  Stack HEAP *stack = tenure_alloc(2, 0);
  for (int i = 1; i <= 3; i++) churn(), push(stack, i);
  List first = node(NULL, 10), expected = NULL;
  __atomic_store_n(&stack->plain, first, __ATOMIC_RELEASE);
  churn();
  List second = node(NULL, 20);
  CHECK(!replace(stack, &expected, second, argc) && expected == first && replace(stack, &expected, second, argc));
  churn();
  List list = atomic_exchange(&stack->top, NULL), loaded = __atomic_load_n(&stack->plain, __ATOMIC_ACQUIRE);
  churn();
  CHECK(list->value == 3 && list->next->next->value == 1 && loaded->value == 20 && expected->value == 10);
  puts("done");
}
