// Fills the heap. The argument `unhandled` takes the handler away, and `greedy` has it ask for as much again.
#include <setjmp.h>

#include "common.h"

enum { MIB = 1 << 20 };
static List hoard;
static jmp_buf recovery;
static int calls;

// It raises the limit, then lets go of everything, then gives up.
static bool on_full(size_t bytes) {
  CHECK(bytes >= 60000);
  if (++calls == 1) tenure_limit_heap(24 * MIB);
  if (calls == 2) hoard = NULL;
  if (calls >= 3) longjmp(recovery, 1);
  return true;
}

static bool ask_again(size_t bytes) { return tenure_alloc(0, 100 * MIB); }

static APART void fill(void) {
  for (;;) {
    List more = tenure_alloc(1, 60000);
    more->next = hoard, hoard = more;
  }
}

int main(int argc, char **argv) {
  tenure_limit_heap(16 * MIB);
  if (argc == 1) tenure_on_out_of_memory(on_full);
  else if (!strcmp(argv[1], "greedy")) tenure_on_out_of_memory(ask_again);
  if (!setjmp(recovery)) fill();
  CHECK(calls == 3);
  hoard = NULL;
  if (!setjmp(recovery)) tenure_alloc(0, 100 * MIB);
  CHECK(calls == 4);
  tenure_limit_heap(64 * MIB);
  CHECK(node(NULL, 1)->value == 1);
  puts("done");
}
