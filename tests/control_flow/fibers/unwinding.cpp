// prints: 1 2 | 3 4 | 5 6 7 | 0 0
// An exception leaves a suspension, and a coroutine leaves its fiber, in its first call and later.
#include <initializer_list>

#include "../judge.h"
#include "support/fibers.h"

extern "C" void refuse_to_switch(const void *, void *);

static void catches(Fiber *self, long) {
  Box first = box(1);
  try {
    Box lost = box(0);
    tenure_suspend_fiber(refuse_to_switch, nullptr);
    rt_print(lost->v);
  } catch (int) {
    rt_collect();
    rt_print(first->v);
  }
  Box second = box(2);
  yield(self);
  rt_print(second->v);
}

struct Task {
  struct promise_type : GuardedFrame {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
  std::coroutine_handle<> handle;
};

static Task both(Fiber *self, Box given) {
  Box made = box(4);
  yield(self);
  rt_print(given->v);
  rt_print(made->v);
  Box later = box(5);
  co_await std::suspend_always{};
  yield(self);
  rt_print(later->v);
}

static void drives(Fiber *self, long) {
  Box own = box(6);
  both(self, box(3)).handle.resume();
  rt_print(own->v);
}

NOINLINE static void run_both() {
  Box own = box(7);
  for (auto body : {catches, drives})
    for (Fiber *fiber = spawn(body, 0); resume(fiber);) rt_collect();
  rt_print(own->v);
}

int main() {
  run_both();
  print_leftovers();
}
