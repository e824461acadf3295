// prints: 5 6 7 | 3 8 15 | 40 42 | 1 2 -1 | 9 | 0 0
#include "../judge.h"

template <typename Frame> struct Generator {
  struct promise_type : Frame {
    Box current = nullptr;
    Generator get_return_object() { return Generator(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(Box value) {
      current = value;
      return {};
    }
    void return_void() {}
    void unhandled_exception() { throw; }
  };
  using Handle = std::coroutine_handle<promise_type>;
  Handle handle;
  explicit Generator(Handle handle) : handle(handle) {}
  Generator(Generator &&other) : handle(std::exchange(other.handle, {})) {}
  ~Generator() {
    if (handle) handle.destroy();
  }
  bool next() {
    handle.resume();
    rt_collect();
    return !handle.done();
  }
  Box value() { return handle.promise().current; }
};

struct PlainFrame {};

// Freeing it takes no code.
struct ArenaFrame {
  static void *operator new(std::size_t) {
    alignas(16) static char arena[4096];
    return arena;
  }
  static void operator delete(void *) {}
};

using Guarded = Generator<GuardedFrame>;

struct Triple {
  Box first;
  long factor;
  Box second;
};

static Generator<PlainFrame> count(Box from) {
  for (int i = 0; i < 3; i++) co_yield box(from->v + i);
}

NOINLINE static void fill(Box *boxes, int count) {
  for (int i = 0; i < count; i++) boxes[i] = box(i + 1);
}

static Guarded products(Triple given) {
  Box boxes[3];
  fill(boxes, 3);
  for (Box &each : boxes) co_yield box(each->v * (given.first->v + given.factor * each->v) + given.second->v);
}

static Generator<ArenaFrame> fields() {
  Box pair = rt_alloc(0, 16);
  pair[0].v = 40, pair[1].v = 42;
  for (auto *field = &pair->v, *end = field + 2; field != end; field++) co_yield box(*field);
}

static Guarded throwing(Box limit) {
  for (long i = 1;; i++) {
    if (i > limit->v) throw i;
    co_yield box(i);
  }
}

struct Announced {
  Box held;
  ~Announced() {
    rt_collect();
    rt_print(held->v);
  }
};

static Guarded abandoned(Box held) {
  Announced local{held};
  for (;;) co_yield held;
}

template <typename Frame> static void print_all(Generator<Frame> generator) {
  while (generator.next()) rt_print(generator.value()->v);
}

NOINLINE static void run() {
  for (auto numbers = count(box(5)); numbers.next();) rt_print(numbers.value()->v);
  Box first = box(2), second = box(0);
  print_all(products({first, 1, second}));
  print_all(fields());
  try {
    print_all(throwing(box(2)));
  } catch (long) {
    rt_print(-1);
  }
  abandoned(box(9)).next();
}

int main() {
  run();
  print_leftovers();
}
