// prints: 55 | 7 | 3 1 4 2 | 11 12 | 0 0
#include "../judge.h"

// Starts when it is awaited, and then resumes its awaiter by symmetric transfer.
struct [[clang::coro_await_elidable]] Task {
  struct promise_type : GuardedFrame {
    Box result = nullptr;
    std::exception_ptr error;
    std::coroutine_handle<> awaiter = std::noop_coroutine();
    Task get_return_object() { return Task(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    struct Last : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept {
        rt_collect();
        return self.promise().awaiter;
      }
    };
    Last final_suspend() noexcept { return {}; }
    void return_value(Box value) { result = value; }
    void unhandled_exception() { error = std::current_exception(); }
  };
  using Handle = std::coroutine_handle<promise_type>;
  Handle handle;
  explicit Task(Handle handle) : handle(handle) {}
  Task(const Task &) = delete;
  ~Task() { handle.destroy(); }
  bool await_ready() { return false; }
  Handle await_suspend(std::coroutine_handle<> awaiter) {
    handle.promise().awaiter = awaiter;
    return handle;
  }
  Box await_resume() {
    if (handle.promise().error) std::rethrow_exception(handle.promise().error);
    return handle.promise().result;
  }
  Box wait() {
    handle.resume();
    return await_resume();
  }
};

// Starts at once, and frees itself.
struct Detached {
  struct promise_type : GuardedFrame {
    Detached get_return_object() { return {}; }
    std::suspend_never initial_suspend() noexcept { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
};

static std::coroutine_handle<> queue[8];
static int queued;

// An awaiter that holds a reference, and suspends only for odd numbers.
struct Later {
  Box held;
  bool await_ready() { return false; }
  bool await_suspend(std::coroutine_handle<> self) {
    rt_collect();
    if (held->v % 2 == 0) return false;
    queue[queued++] = self;
    return true;
  }
  Box await_resume() { return held; }
};

// The coroutine runs to its end, and its frame is gone, before this returns.
struct AtOnce : std::suspend_always {
  NOINLINE void await_suspend(std::coroutine_handle<> self) { self.resume(); }
};

static Task fibonacci(Box n) {
  if (n->v < 2) co_return n;
  Box left = co_await fibonacci(box(n->v - 1));
  Box right = co_await fibonacci(box(n->v - 2));
  co_return box(left->v + right->v);
}

static Task failing() {
  co_await fibonacci(box(2));
  throw 1;
}

static Task recovering(Box fallback) {
  try {
    co_return co_await failing();
  } catch (int) {
    rt_collect();
  }
  co_return fallback;
}

static Detached in_turns(Box first) {
  rt_print(first->v);
  co_await Later{first};
  Box second = co_await Later{box(first->v + 1)};
  rt_print(second->v);
}

static Detached hasty(Box before) {
  Box after = box(before->v + 1);
  rt_print(before->v);
  co_await AtOnce{};
  rt_print(after->v);
}

NOINLINE static void run() {
  rt_print(fibonacci(box(10)).wait()->v);
  rt_print(recovering(box(7)).wait()->v);
  in_turns(box(3));
  in_turns(box(1));
  for (int i = 0; i < queued; i++) queue[i].resume();
  hasty(box(11));
}

int main() {
  run();
  print_leftovers();
}
