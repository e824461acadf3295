// prints: 100 5 | 101 5 | 102 5 | 103 5 | 42 0
// Each fiber runs on six threads in turn, while others want to run too.
#include "../../addresses/judge.h"
#include "support/fibers.h"

enum { FIBERS = 4, MOVES = 5 };

// Each frame is linked on one thread, and unlinked on another.
NOINLINE static long hop(Fiber *self, long times) {
  if (times == 0) return 0;
  Box before = box(thread_number());
  yield(self);
  rt_collect();
  long moved = before->v != thread_number();
  return moved + hop(self, times - 1) + (before->v == 0);
}

static void wander(Fiber *self, long n) {
  Box own = box(n), moves = box(hop(self, MOVES));
  yield(self);
  rt_print(own->v);
  rt_print(moves->v);
}

int main(void) {
  Box own = box(42);
  Fiber *fibers[FIBERS];
  for (int i = 0; i < FIBERS; i++) resume(fibers[i] = spawn(wander, 100 + i));
  for (int round = 0; round < MOVES; round++) {
    resume_on_threads(fibers, FIBERS);
    rt_collect();
  }
  for (int i = 0; i < FIBERS; i++) resume(fibers[i]);
  rt_print(own->v);
  rt_collect();
  rt_print(rt_live_objects());
}
