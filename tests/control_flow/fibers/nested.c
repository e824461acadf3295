// prints: 11 | 10 21 12 | 7 3 | 20 1 | 99 0
// Fibers that run fibers, with references in every kind of place. An abandoned one keeps nothing alive.
#include "../../addresses/judge.h"
#include "support/fibers.h"

#define MANAGED __attribute__((address_space(1)))

NOINLINE static void wait_deep(Fiber *self, Box *boxes, int depth) {
  Box own = box(depth);
  if (depth) wait_deep(self, boxes, depth - 1);
  else yield(self);
  boxes[0]->v += own->v;
}

static void inner(Fiber *self, long n) {
  Box boxes[2] = {box(n), box(n + 1)};
  rt_print(boxes[1]->v);
  wait_deep(self, boxes, 0);
  rt_print(boxes[0]->v);
  yield(self);
}

static void outer(Fiber *self, long n) {
  long MANAGED *words = (long MANAGED *)rt_alloc(0, 64), *inside = words + n;
  *inside = 21;
  // An object in a frame, which a root of a suspended stack points to.
  struct Boxed local = {12};
  Box volatile to_local = (Box)&local;
  Fiber *child = spawn(inner, 10);
  resume(child);
  yield(self);
  resume(child);
  rt_print(*inside);
  rt_print(to_local->v);
  abandon(child);
}

static void idle(Fiber *self, long n) {
  Box boxes[2] = {box(n), box(n)};
  if (n == 1) wait_deep(self, boxes, 0);
  else wait_deep(self, boxes, 4);
  rt_print(boxes[0]->v);
}

static long live(void) {
  rt_collect();
  return rt_live_objects();
}

int main(void) {
  Fiber *parent = spawn(outer, 3);
  resume(parent);
  rt_collect();
  resume(parent);

  Fiber *kept = spawn(idle, 10), *dropped = spawn(idle, 1);
  resume(dropped);
  long one = live();
  resume(kept);
  rt_print(live() - one);
  rt_print(one);
  abandon(dropped);
  Box last = box(99);
  resume(kept);
  rt_print(live());
  rt_print(last->v);
  rt_print(live());
}
