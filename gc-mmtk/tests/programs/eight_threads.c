// Eight threads allocate, pin and finalize for as many seconds as the argument says, while a ninth
// forces collections. Each resource must be finalized once, and nothing that lives may change.
#include "common.h"

enum { THREADS = 8, SLOTS = 16 };

typedef struct {
  List child;
  unsigned char HEAP *buffer;
  int64_t stamp, size, is_finalized;
  uint64_t hash;
  int64_t key, value;
} Fields;
typedef Fields HEAP *Resource;

static _Atomic int64_t made, finalized, made_sum, finalized_sum;
static int64_t deadline;
// Threads swap resources through this old array.
static Resource HEAP *exchange;

static APART void check(Resource resource) {
  CHECK(resource->child->value == resource->stamp && resource->child->next->value == -resource->stamp);
  CHECK(resource->buffer[0] == (unsigned char)resource->stamp && resource->buffer[resource->size - 1] == resource->buffer[0]);
  CHECK(tenure_hash(resource) == resource->hash && !resource->is_finalized);
}

static void finalize(TenureRef object, void *stamp) {
  Resource resource = object;
  check(resource);
  CHECK(resource->stamp == (intptr_t)stamp);
  resource->is_finalized = 1;
  finalized++, finalized_sum += resource->stamp;
}

static APART Resource make(int64_t stamp) {
  Resource resource = tenure_alloc(2, sizeof(Fields) - 16);
  resource->stamp = stamp, resource->size = stamp % 61 ? 1 + stamp % 300 : 30000, resource->hash = tenure_hash(resource);
  resource->buffer = tenure_alloc(0, resource->size);
  Fill fill = {tenure_pin(resource->buffer), resource->size, stamp, NULL};
  resource->child = node(node(NULL, -stamp), stamp);
  tenure_blocking(fill_slowly, &fill);
  tenure_unpin(fill.bytes);
  List note = node(resource->child, stamp);
  tenure_set_ephemeron(resource, offsetof(Fields, key), resource->child, note);
  tenure_add_finalizer(resource, finalize, (void *)stamp);
  made++, made_sum += stamp;
  return resource;
}

static int64_t work(int64_t thread) {
  Resource HEAP *own = tenure_alloc(SLOTS, 0);
  uint64_t random = thread + 1;
  int64_t count = 0;
  for (; milliseconds() < deadline; count++) {
    random = random * 6364136223846793005u + 1442695040888963407u;
    Resource fresh = make(count * THREADS + thread), old = own[random >> 60];
    own[random >> 60] = fresh;
    if (old) old = __atomic_exchange_n(&exchange[(random >> 40) % SLOTS], old, __ATOMIC_ACQ_REL);
    if (old) {
      check(old);
      CHECK(((List)tenure_get_weak(old, offsetof(Fields, value)))->next == old->child);
    }
    if (count % 8 == 0) tenure_run_finalizers();
  }
  return count;
}

static int64_t disturb(int64_t unused) {
  while (milliseconds() < deadline) churn(), tenure_collect();
  return 0;
}

int main(int argc, char **argv) {
  deadline = milliseconds() + 1000 * atoi(argv[1]);
  exchange = tenure_alloc(SLOTS, 0);
  void *threads[THREADS];
  for (int i = 0; i < THREADS; i++) threads[i] = i % 2 ? start_attached(work, i) : tenure_spawn(work, i);
  TenureThread *disturber = tenure_spawn(disturb, 0);
  int64_t count = tenure_join(disturber);
  for (int i = 0; i < THREADS; i++) count += i % 2 ? (intptr_t)tenure_blocking(join, threads[i]) : tenure_join(threads[i]);
  exchange = NULL;
  tenure_collect(), tenure_run_finalizers(), tenure_collect();
  CHECK(count == made && count > 0 && are_most(finalized, made));
#ifndef CONSERVATIVE
  CHECK(finalized_sum == made_sum && tenure_live_objects() == 0);
#endif
  fprintf(stderr, "%lld resources, %lld collections\n", (long long)count, (long long)tenure_collections());
  puts("done");
}
