// Hashes, pins, handles and statistics.
#include "common.h"

enum { COUNT = 50 };

static APART void hashes(void) {
  TenureRef HEAP *objects = tenure_alloc(COUNT, 0);
  uint64_t before[COUNT], low_bits = 0;
  for (int i = 0; i < COUNT; i++) {
    objects[i] = i % 10 ? node(NULL, i) : tenure_alloc(0, 50000);
    before[i] = tenure_hash(objects[i]), low_bits |= 1ull << before[i] % 64;
    for (int j = 0; j < i; j++) CHECK(before[j] != before[i]);
  }
  CHECK(__builtin_popcountll(low_bits) > 20);
  for (int round = 0; round < 4; round++) {
    round % 2 ? tenure_collect() : churn();
    for (int i = 0; i < COUNT; i++) CHECK(tenure_hash(objects[i]) == before[i]);
  }
  CHECK(tenure_hash(NULL) == tenure_hash(NULL));
}

// Only the pin keeps the object, and what it refers to.
static APART int64_t *pinned_number(size_t bytes) {
  List child = node(NULL, 5), object = tenure_alloc(1, bytes);
  object->next = child, object->value = 6;
  return (int64_t *)tenure_pin(object) + 1;
}

static APART void pins(size_t bytes) {
  int64_t *number = pinned_number(bytes);
  churn(), tenure_collect(), churn();
  CHECK(*number == 6);
  tenure_unpin(number - 1);

  List object = tenure_alloc(1, bytes);
  int64_t *first = tenure_pin(object);
  churn();
  int64_t *second = tenure_pin(object);
  CHECK(first == second);
  tenure_unpin(second);
  object->next = node(NULL, 7);
  churn(), tenure_collect();
  first[1] = 8;
  CHECK(object->value == 8 && object->next->value == 7);
  tenure_unpin(first);
  tenure_collect();
  CHECK(object->value == 8 && object->next->value == 7);
}

static APART void handles(void) {
  TenureHandle *held[COUNT];
  for (int i = 0; i < COUNT; i++) held[i] = tenure_handle_new(node(NULL, i));
  churn();
  for (int i = 0; i < COUNT; i++) {
    List longer = node(tenure_handle_get(held[i]), -i);
    tenure_handle_set(held[i], longer);
  }
  churn(), tenure_collect();
  uint64_t live = tenure_live_objects();
  for (int i = 0; i < COUNT; i++) {
    List list = tenure_handle_get(held[i]);
    CHECK(list->value == -i && list->next->value == i);
    i ? tenure_handle_free(held[i]) : (void)tenure_blocking(free_on_another_thread, held[i]);
  }
  tenure_collect();
  CHECK(live - tenure_live_objects() > 2 * COUNT * 9 / 10);
}

static APART void statistics(void) {
  TenureStatistics before, after;
  tenure_statistics(&before);
  List kept = tenure_alloc(1, 3 << 20);
  tenure_collect();
  tenure_statistics(&after);
  CHECK(after.full_collections > before.full_collections && after.collections >= after.full_collections);
  CHECK(after.pause_nanoseconds > before.pause_nanoseconds && after.longest_pause_nanoseconds <= after.pause_nanoseconds);
  CHECK(after.heap_bytes >= 3 << 20 && after.live_objects > 0 && after.collections == tenure_collections());
  CHECK(!kept->value);
}

int main(void) {
  hashes();
  handles();
  statistics();
#ifndef MOVES_ALL
  pins(8), pins(100000), pins(2 << 20);
#endif
  puts("done");
}
