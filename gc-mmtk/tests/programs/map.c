// A chained hash map with boxed values that grows to about half a million keys, and then has keys
// replaced, removed and added at random. The argument is the number of operations.
#define TENURE_SPACE 1
#include <stdlib.h>
#include <tenure_gc.h>

#define HEAP __attribute__((address_space(1)))

typedef struct Entry {
  struct Entry HEAP *next;
  int64_t HEAP *value;
  int64_t key;
} Entry;
typedef Entry HEAP *Chain;

static int64_t HEAP *box(int64_t number) {
  int64_t HEAP *boxed = tenure_alloc(0, 8);
  *boxed = number;
  return boxed;
}

static int64_t bucket_of(int64_t key, int64_t size) { return (key * 40503 >> 4) & (size - 1); }

static Chain HEAP *grow(Chain HEAP *old, int64_t size) {
  Chain HEAP *buckets = tenure_alloc(2 * size, 0);
  for (int64_t i = 0; i < size; i++)
    for (Chain entry = old[i], next; entry; entry = next) {
      int64_t at = bucket_of(entry->key, 2 * size);
      next = entry->next, entry->next = buckets[at], buckets[at] = entry;
    }
  return buckets;
}

int main(int argc, char **argv) {
  int64_t size = 16, count = 0, sum = 0, random = 1;
  Chain HEAP *buckets = tenure_alloc(size, 0);
  for (int64_t step = atol(argv[1]); step > 0; step--) {
    random = random * 48271 % 2147483647;
    int64_t key = random >> 2 & 0xFFFFF, at = bucket_of(key, size);
    Chain before = NULL, entry = buckets[at];
    while (entry && entry->key != key) before = entry, entry = entry->next;
    if (entry && random % 4 == 0) {
      entry->value = box(*entry->value + 1);
    } else if (entry) {
      sum += *entry->value, count--;
      if (before) before->next = entry->next;
      else buckets[at] = entry->next;
    } else {
      int64_t HEAP *value = box(step);
      entry = tenure_alloc(2, 8);
      entry->next = buckets[at], entry->value = value, entry->key = key;
      buckets[at] = entry;
      if (++count > size) buckets = grow(buckets, size), size *= 2;
    }
  }
  tenure_print(count), tenure_print(sum);
}
