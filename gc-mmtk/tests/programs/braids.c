// Long lists that share their tails, so that workers which trace ahead along them meet.
#include "common.h"

enum { LISTS = 3, LENGTH = 30000 };
typedef struct Cell {
  struct Cell HEAP *next;
  struct Cell HEAP *across;
  int64_t number;
} Cell;
static Cell HEAP *heads[LISTS];

int main(void) {
  for (int64_t number = 0; number < LISTS * LENGTH; number++) {
    Cell HEAP *cell = tenure_alloc(2, sizeof(int64_t));
    cell->next = heads[number % LISTS], cell->number = number;
    if (number % 1000 == 1) cell->across = heads[(number - 1) % LISTS];
    heads[number % LISTS] = cell;
  }
  for (int round = 0; round < 5; round++) {
    tenure_collect();
    CHECK(tenure_live_objects() == LISTS * LENGTH);
    for (int list = 0; list < LISTS; list++) {
      int64_t number = LISTS * (LENGTH - 1) + list;
      for (Cell HEAP *cell = heads[list]; cell; cell = cell->next, number -= LISTS)
        CHECK(cell->number == number && (!cell->across || cell->across->number == number - 1));
      CHECK(number < 0);
    }
  }
  puts("done");
}
