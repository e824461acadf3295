#include "../judge.h"

struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> handle;
};

extern "C" NOINLINE void stop() { rt_collect(); }

Task work(Box arg) {
  Box local = box(22);
  co_await std::suspend_always{};
  Box later = box(33);
  stop();
  rt_print(local->v + arg->v);
}

int main() {
  Task task = work(box(11));
  rt_collect();
  task.handle.resume();
}
