// The limit of the heap holds, whatever the program or its handler does with it.
#include <setjmp.h>
#include <sys/resource.h>

#include "common.h"

enum { MIB = 1 << 20 };
static List hoard;
static TenureRef buffer;
static size_t limit, held;
static jmp_buf recovery;
static int raises;

static bool give_up(size_t bytes) { longjmp(recovery, 1); }

static bool raise_limit(size_t bytes) {
  tenure_limit_heap(limit += MIB), raises++;
  return true;
}

static APART void hold(size_t bytes) {
  List more = tenure_alloc(1, bytes);
  more->next = hoard, hoard = more, held += bytes;
}

static APART void descend(int depth) {
  volatile int frame = depth;
  if (depth) hold(4000), descend(depth - 1);
  CHECK(frame == depth);
}

int main(int argc, char **argv) {
  tenure_limit_heap(limit = 8 * MIB);
  if (!strcmp(argv[1], "caught")) {
    tenure_on_out_of_memory(give_up);
    for (volatile int failures = 0; failures < 20; failures++)
      if (!setjmp(recovery))
        for (;;) hold(1000);
    CHECK(held <= limit);
  } else if (!strcmp(argv[1], "lowered")) {
    tenure_limit_heap(64 * MIB);
    while (held < 6 * MIB) hold(200), tenure_alloc(0, 1000);
    tenure_limit_heap(MIB);
    tenure_on_out_of_memory(give_up);
    uint64_t before = tenure_collections();
    if (!setjmp(recovery))
      while (tenure_collections() < before + 20) tenure_alloc(0, 200);
    CHECK(tenure_collections() < before + 20);
  } else if (!strcmp(argv[1], "thinned")) {
    // The few that stay lie in every block, and the room between them is too small for what comes next.
    tenure_limit_heap(limit = 40 * MIB);
    tenure_on_out_of_memory(give_up);
    while (held < 22 * MIB) hold(40);
    for (List kept = hoard; kept; kept = kept->next)
      for (int i = 0; i < 19 && kept->next; i++) kept->next = kept->next->next;
    held = 0;
    if (!setjmp(recovery))
      for (;;) hold(3000);
    CHECK(held > limit / 2);
  } else if (!strcmp(argv[1], "raised")) {
    // Far past its first value, and from ever deeper frames.
    tenure_on_out_of_memory(raise_limit);
    descend(12000);
    CHECK(raises > 30);
  } else {
    // Only one buffer lives at a time.
    tenure_limit_heap(200 * MIB);
    for (size_t bytes = MIB; bytes < 70 * MIB; bytes += MIB) {
      char HEAP *last = (char HEAP *)(buffer = tenure_alloc(0, bytes)) + bytes - 1;
      CHECK(*last == 0);
      *last = 1;
    }
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    CHECK(usage.ru_maxrss < 300 * 1024);
  }
  puts("done");
}
