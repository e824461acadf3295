// The judge's functions, and frames that are hostile to late accesses.
#include <coroutine>
#include <cstddef>
#include <exception>
#include <sys/mman.h>
#include <utility>

#include "../addresses/judge.h"

extern "C" long rt_live_objects();
extern "C" long rt_added_runs();

// Allocating and freeing a frame both collect, and a freed one faults.
struct GuardedFrame {
  static inline bool is_guarded = true;
  NOINLINE static void *operator new(std::size_t size) {
    rt_collect();
    return mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  }
  NOINLINE static void operator delete(void *frame, std::size_t size) {
    if (is_guarded) mprotect(frame, size, PROT_NONE);
    rt_collect();
  }
};

inline void print_leftovers() {
  rt_collect();
  rt_print(rt_live_objects());
  rt_print(rt_added_runs());
}
