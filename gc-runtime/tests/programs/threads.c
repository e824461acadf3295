// The main thread scans threads that are blocked in `read`, and moves their objects afterwards.
#include "mover.h"
#include <pthread.h>
#include <unistd.h>

enum { THREADS = 3 };
static int stopped[2], resumed[2];
static void **queue[THREADS];
static size_t queued;

static void block(const TenureContext *thread, void *data) {
  assert(write(stopped[1], &thread, sizeof thread) == sizeof thread);
  assert(read(resumed[0], data, 1) == 1);
}

static void stop(void) { tenure_capture(NULL, block, &(char){0}); }
static void *mutate(void *held) { return (void *)hold(held, 1, stop); }

static void enqueue(void **slot, const void *metadata, void *data) {
  (void)metadata, (void)data;
  queue[queued++] = slot;
}

int main(void) {
  pthread_t threads[THREADS];
  roots = tenure_roots_new();
  assert(pipe(stopped) == 0 && pipe(resumed) == 0);
  for (long i = 0; i < THREADS; i++) {
    const TenureContext *thread;
    assert(pthread_create(&threads[i], NULL, mutate, object(10 + i)) == 0);
    assert(read(stopped[0], &thread, sizeof thread) == sizeof thread);
    assert(tenure_roots_scan(roots, thread, enqueue, NULL) == 1);
  }
  for (size_t i = 0; i < queued; i++) move(queue[i], NULL, NULL);
  tenure_roots_update_derived(roots);
  assert(moved == THREADS && write(resumed[1], "...", THREADS) == THREADS);
  for (int i = 0; i < THREADS; i++) {
    void *result;
    assert(pthread_join(threads[i], &result) == 0);
    printf("%ld\n", (long)result);
  }
}
