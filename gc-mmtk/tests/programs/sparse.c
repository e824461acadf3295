// One object in 500 lives on, which must not keep the blocks of all the others.
#include "common.h"

int main(void) {
  List kept = NULL;
  for (int i = 0; i < 20000; i++) {
    for (int j = 0; j < 500; j++) node(NULL, j);
    kept = node(kept, i);
    TenureStatistics statistics;
    tenure_statistics(&statistics);
    CHECK(statistics.heap_bytes < 100 << 20);
  }
  CHECK(kept->value == 19999 && tenure_collections() > 2);
  puts("done");
}
