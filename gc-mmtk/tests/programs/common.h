// For the programs that tenure lowers. Each prints nothing but what fails, and then "done".
#define TENURE_SPACE 1
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tenure_gc.h>

#include "native.h"

#define HEAP __attribute__((address_space(1)))
#define CHECK(condition) ((condition) ? (void)0 : failed(__LINE__))
#define APART __attribute__((noinline))

typedef struct Node {
  struct Node HEAP *next;
  int64_t value;
} Node;
typedef Node HEAP *List;

static APART List node(List next, int64_t value) {
  List made = tenure_alloc(1, sizeof(int64_t));
  made->next = next, made->value = value;
  return made;
}

// Allocates until the collector has run by itself, twice, so that what the first run freed is overwritten.
// They are minor collections, if it has those.
static APART void churn(void) {
  for (uint64_t before = tenure_collections(); tenure_collections() < before + 2;)
    for (int i = 0; i < 8; i++) tenure_alloc(0, 1000);
}

// A conservative collector keeps the odd object that a stale word points to.
static inline bool are_most(int64_t count, int64_t of) {
#ifdef CONSERVATIVE
  return count <= of && count >= of * 9 / 10;
#else
  return count == of;
#endif
}
