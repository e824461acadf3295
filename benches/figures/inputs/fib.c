// Generic arithmetic on odd integers, with a slow path that may collect.
#include <stdint.h>
#include <stdlib.h>

typedef char __attribute__((address_space(1))) *Value;

static int is_number(Value v) { return (uintptr_t)v & 1; }
static Value number(intptr_t n) { return (Value)(2 * n + 1); }

__attribute__((weak, cold)) Value slow(Value a, Value b) { abort(); }

static Value plus(Value a, Value b) {
  intptr_t sum;
  if (is_number(a) && is_number(b) && !__builtin_add_overflow((intptr_t)a, (intptr_t)b - 1, &sum)) return (Value)sum;
  return slow(a, b);
}

Value fib(Value n) {
  if (!is_number(n)) return slow(n, n);
  if ((intptr_t)n < (intptr_t)number(2)) return n;
  Value first = fib(plus(n, number(-1)));
  return plus(first, fib(plus(n, number(-2))));
}

int main(int count, char **arguments) { return fib(number(37 + count)) != number(39088169); }
