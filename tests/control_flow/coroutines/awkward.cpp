// prints: 0 1 2 3 4 5 6 | 10 11 12 13 | 20 23 | 30 31 32 | 40 41 | 50 51 52 | 0 0
// Recursion, moving interior pointers, aggregates, closures, unwinding, and handles that outlive their maker.
#include "../judge.h"

#define MANAGED __attribute__((address_space(1)))

struct Boxes {
  struct promise_type : GuardedFrame {
    Box current = nullptr;
    Boxes get_return_object() { return Boxes{std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(Box value) {
      current = value;
      return {};
    }
    void return_void() {}
    void unhandled_exception() { throw; }
  };
  explicit Boxes(std::coroutine_handle<promise_type> handle) : handle(handle) {}
  Boxes(Boxes &&other) : handle(std::exchange(other.handle, {})) {}
  ~Boxes() {
    if (handle) handle.destroy();
  }
  Box next() {
    handle.resume();
    rt_collect();
    return handle.done() ? nullptr : handle.promise().current;
  }
  std::coroutine_handle<promise_type> handle;
};

struct Node {
  Node MANAGED *left, *right;
  Box value;
};

static Node MANAGED *tree(long from, long to) {
  if (from == to) return nullptr;
  long middle = (from + to) / 2;
  auto node = (Node MANAGED *)rt_alloc(3, 0);
  node->left = tree(from, middle);
  node->right = tree(middle + 1, to);
  node->value = box(middle);
  return node;
}

static Boxes in_order(Node MANAGED *node) {
  if (!node) co_return;
  for (Boxes left = in_order(node->left); Box each = left.next();) co_yield each;
  co_yield node->value;
  for (Boxes right = in_order(node->right); Box each = right.next();) co_yield each;
}

static Boxes by_cursor(long count) {
  auto words = (long MANAGED *)rt_alloc(0, 8 * count), end = words + count;
  for (long i = 0; i < count; i++) words[i] = 10 + i;
  for (auto cursor = words; cursor != end; cursor++) co_yield box(*cursor);
}

struct Large {
  Box first;
  long number;
  Box rest[3];
};

static Boxes from_copy(Large large) {
  co_yield large.first;
  co_yield large.rest[large.number];
}

static Boxes from_closure(Box outer) {
  Box local = box(31);
  auto inner = [&, copy = box(32)]() -> Boxes {
    co_yield outer;
    co_yield local;
    co_yield copy;
  };
  for (Boxes all = inner(); Box each = all.next();) co_yield each;
}

struct Prints {
  Box held;
  ~Prints() {
    rt_collect();
    rt_print(held->v);
  }
};

static Boxes throws(Box first) {
  Prints guard{box(41)};
  co_yield first;
  rt_collect();
  // If the end cannot be reached, LLVM 22 at -O2 destroys `guard` twice, also without tenure.
  if (first->v) throw 0;
}

NOINLINE static Boxes passes_on(Boxes inner, Box extra) {
  Prints guard{box(52)};
  co_yield inner.next();
  co_yield extra;
  co_yield nullptr;
}

static Boxes single(Box only) { co_yield only; }

static void print_all(Boxes boxes) {
  while (Box each = boxes.next()) rt_print(each->v);
}

NOINLINE static void run() {
  print_all(in_order(tree(0, 7)));
  print_all(by_cursor(4));
  print_all(from_copy({box(20), 2, {box(21), box(22), box(23)}}));
  print_all(from_closure(box(30)));
  try {
    print_all(throws(box(40)));
  } catch (int) {
  }
  print_all(passes_on(single(box(50)), box(51)));
}

int main() {
  run();
  print_leftovers();
}
