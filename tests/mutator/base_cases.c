// Recursive functions. Those named `copied_*` get their base case inlined, and `kept_*` must not.
#include <stdint.h>

typedef struct Node __attribute__((address_space(1))) *Tree;
struct Node {
  Tree kids[2];
  int64_t count;
};

Tree tenure_alloc(int64_t references, int64_t bytes);
void tenure_print(int64_t);
// Each base case calls this, so that the test can count its copies.
__attribute__((noinline)) void base(void) { __asm__ volatile(""); }

int64_t visits;
volatile int64_t device;

Tree copied_build(int depth) {
  if (depth == 0) return base(), tenure_alloc(2, 8);
  Tree left = copied_build(depth - 1), right = copied_build(depth / 2);
  Tree node = tenure_alloc(2, 8);
  node->kids[0] = left, node->kids[1] = right, node->count = 2;
  return node;
}

int64_t copied_loop(Tree tree) {
  int64_t sum = 1;
  if (!tree->count) return base(), sum;
  for (int i = 0; i < tree->count; i++) sum += 3 * copied_loop(tree->kids[i]);
  return sum;
}

// The call must get the argument as it was.
void copied_changes_argument(int depth) {
  depth -= 2;
  switch (depth) {
  case -2: return;
  case -1: return base();
  }
  copied_changes_argument(depth);
  visits += depth;
  copied_changes_argument(depth + 1);
}

// The exit is reached both with and without recursion.
Tree copied_shared_exit(Tree tree, Tree other) {
  return tree->count ? copied_shared_exit(tree->kids[0], copied_shared_exit(tree->kids[1], copied_build(1)))
                     : (base(), other);
}

// The last call must still become a loop.
int64_t copied_deep(int64_t rest) {
  if (rest <= 0) return base(), 1;
  return copied_deep(rest % 2 - 1) + copied_deep(rest - 1);
}

int64_t kept_counts_visits(int depth) {
  visits++;
  if (!depth) return base(), 1;
  return kept_counts_visits(depth - 1) ^ 3 * kept_counts_visits(depth - 1);
}

int64_t kept_reads_device(int depth) {
  if (depth == device) return base(), 1;
  return kept_reads_device(depth - 1) ^ 3 * kept_reads_device(depth - 1);
}

__attribute__((weak)) void fill(char *buffer) { buffer[0] = 1; }

int64_t kept_large_local(int depth) {
  if (!depth) {
    char buffer[4096];
    return base(), fill(buffer), buffer[0];
  }
  return kept_large_local(depth - 1) ^ 3 * kept_large_local(depth - 1);
}

int64_t kept_volatile_local(int depth) {
  if (!depth) {
    volatile int64_t one = 1;
    return base(), one;
  }
  return kept_volatile_local(depth - 1) ^ 3 * kept_volatile_local(depth - 1);
}

int64_t kept_label(int depth) {
  if (depth) return kept_label(depth - 1) ^ 3 * kept_label(depth - 1);
  __asm__ volatile("only_once:");
  return base(), 1;
}

Tree kept_list(int length) {
  if (!length) return base(), (Tree)0;
  Tree rest = kept_list(length - 1), node = tenure_alloc(2, 8);
  node->kids[0] = rest;
  return node;
}

__attribute__((weak)) int64_t kept_replaceable(int depth) {
  return depth ? kept_replaceable(depth - 1) ^ 3 * kept_replaceable(depth - 1) : (base(), 1);
}

__attribute__((noinline)) int64_t kept_on_request(int depth) {
  return depth ? kept_on_request(depth - 1) ^ 3 * kept_on_request(depth - 1) : (base(), 1);
}

int main(void) {
  Tree tree = copied_build(7);
  tenure_print(copied_loop(copied_shared_exit(tree, tree)));
  tenure_print(copied_loop(tree));
  copied_changes_argument(9);
  tenure_print(visits);
  tenure_print(kept_counts_visits(5) + kept_reads_device(4) + kept_large_local(3));
  tenure_print(kept_replaceable(3) + kept_on_request(4) + !kept_list(3));
  tenure_print(visits);
  tenure_print(copied_deep(DEPTH));
}
