// prints: 1 8 | 2 | -1 -2 | -3 | 0 0
#include "../judge.h"

// The ramp holds a reference for its result while the body runs and frees the frame.
struct Receipt {
  struct Pending {
    Box number;
    operator Receipt() {
      rt_collect();
      return {number};
    }
  };
  struct promise_type : GuardedFrame {
    Box number;
    promise_type(Box given, bool) : number(given) {}
    Pending get_return_object() { return {box(number->v + 7)}; }
    std::suspend_never initial_suspend() {
      if (number->v < 0) throw number->v;
      return {};
    }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() { std::terminate(); }
  };
  Box number;
};

static std::coroutine_handle<> waiting;

struct Wait {
  bool skips;
  bool await_ready() { return skips; }
  void await_suspend(std::coroutine_handle<> self) { waiting = self; }
  void await_resume() {}
};

static Receipt order(Box number, bool is_urgent) {
  co_await Wait{is_urgent};
  rt_collect();
  rt_print(number->v);
}

struct Eager {
  std::suspend_never initial_suspend() noexcept { return {}; }
  std::suspend_never final_suspend() noexcept { return {}; }
  void return_void() {}
  void unhandled_exception() {}
};

// Neither of these ever gets a frame.
struct Starved {
  struct promise_type : Eager {
    NOINLINE static void *operator new(std::size_t) {
      rt_collect();
      throw -2L;
    }
    Starved get_return_object() { return {}; }
  };
};

struct Refused {
  struct promise_type : Eager {
    NOINLINE static void *operator new(std::size_t) noexcept {
      rt_collect();
      return nullptr;
    }
    Refused get_return_object() { return {}; }
    static Refused get_return_object_on_allocation_failure() { return {box(-3)}; }
  };
  Box reason;
};

template <typename Result> static Result never(Box number) {
  rt_collect();
  rt_print(number->v);
  co_await Wait{false};
}

NOINLINE static void run() {
  rt_print(order(box(1), true).number->v);
  order(box(2), false);
  waiting.resume();
  // Unoptimised, clang keeps the exception in the frame that it frees.
  GuardedFrame::is_guarded = false;
  try {
    order(box(-1), true);
  } catch (long thrown) {
    rt_print(thrown);
  }
  try {
    never<Starved>(box(0));
  } catch (long thrown) {
    rt_print(thrown);
  }
  rt_print(never<Refused>(box(0)).reason->v);
}

int main() {
  run();
  print_leftovers();
}
