// A few pinned objects keep many blocks. The heap then looks full of garbage that no collection frees.
#include "common.h"

enum { MIB = 1 << 20, PINS = 3000, PIECE = 4000 };

static TenureStatistics statistics(void) {
  TenureStatistics now;
  tenure_statistics(&now);
  return now;
}

// Each pin of a young object promotes it, and the program never fills the nursery.
static void pin_young_buffers(void) {
  for (int i = 0; i < 1000; i++) {
    tenure_unpin(tenure_pin(tenure_alloc(0, 200000)));
    CHECK(statistics().heap_bytes < 100 * MIB);
  }
}

int main(void) {
  pin_young_buffers();

  // A block holds eight of these, of which one will be pinned.
  List all = NULL;
  for (int i = 0; i < 8 * PINS; i++) {
    List piece = tenure_alloc(1, PIECE);
    piece->next = all, piece->value = i % 8 == 0, all = piece;
  }
  tenure_collect();
  for (List next; all; all = next) {
    next = all->next, all->next = NULL;
    if (all->value) tenure_pin(all);
  }
  tenure_collect();
  TenureStatistics before = statistics();
  CHECK(before.live_objects == PINS && before.heap_bytes > 64 * MIB);

  // That is no reason to collect everything time and again.
  for (int i = 0; i < 48 * MIB / PIECE; i++) tenure_alloc(0, PIECE);
  CHECK(statistics().full_collections - before.full_collections < 5);
  puts("done");
}
