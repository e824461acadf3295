// Threads that the program made, and threads that block in native code.
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "common.h"

static _Atomic int has_collected;
static int64_t called_back;

static int64_t sum(int64_t count) {
  List list = NULL;
  for (int64_t i = 1; i <= count; i++) list = node(list, i);
  tenure_collect();
  int64_t total = 0;
  for (; list; list = list->next) total += list->value;
  return total;
}

static void callback(void *data) { called_back = sum(10); }

static int64_t collect_meanwhile(int64_t unused) {
  churn(), tenure_collect(), churn();
  return has_collected = 1;
}

static _Thread_local List own;

static int64_t leave_early(int64_t result) {
  tenure_add_root((TenureRef *)&own);
  own = node(NULL, result);
  tenure_collect();
  pthread_exit((void *)own->value);
}

// No thread of the collector's may take a signal that the program has blocked.
static void wait_for_signal(void) {
  sigset_t set;
  int taken;
  sigemptyset(&set), sigaddset(&set, SIGTERM), pthread_sigmask(SIG_BLOCK, &set, NULL);
  kill(getpid(), SIGTERM), usleep(10000), sigwait(&set, &taken);
  CHECK(taken == SIGTERM);
}

int main(void) {
  List kept = node(NULL, 42);
  void *attached = start_attached(sum, 100), *forgetful = start_and_forget(sum, 20);
  CHECK((intptr_t)tenure_blocking(join, attached) == 5050 && (intptr_t)tenure_blocking(join, forgetful) == 210);
  CHECK(tenure_join(tenure_spawn(leave_early, 9)) == 9);
  // None of them holds up a collection now.
  tenure_collect();

  unsigned char HEAP *buffer = tenure_alloc(0, 64);
  Fill fill = {tenure_pin(buffer), 64, 7, &has_collected};
  TenureThread *other = tenure_spawn(collect_meanwhile, 0);
  tenure_blocking(fill_slowly, &fill);
  tenure_unpin(fill.bytes);
  CHECK(tenure_join(other) == 1 && buffer[0] == 7 && buffer[63] == 7);

  tenure_blocking(call_back, callback);
  CHECK(called_back == 55 && kept->value == 42);
  wait_for_signal();
  puts("done");
}
