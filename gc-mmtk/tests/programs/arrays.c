// A long-lived array of a million boxes, a few of which each round replaces, and short-lived arrays of
// numbers of up to 512 KiB. The argument is the number of rounds.
#define TENURE_SPACE 1
#include <stdlib.h>
#include <tenure_gc.h>

typedef int64_t __attribute__((address_space(1))) *Numbers;
enum { LENGTH = 1 << 20 };

static Numbers box(int64_t number) {
  Numbers boxed = tenure_alloc(0, 8);
  *boxed = number;
  return boxed;
}

int main(int argc, char **argv) {
  Numbers __attribute__((address_space(1))) *table = tenure_alloc(LENGTH, 0);
  for (int64_t i = 0; i < LENGTH; i++) table[i] = box(i);
  int64_t sum = 0, random = 1;
  for (int64_t round = atol(argv[1]); round > 0; round--) {
    random = random * 48271 % 2147483647;
    int64_t length = 1024 + random % 64512;
    Numbers numbers = tenure_alloc(0, 8 * length);
    for (int64_t i = 0; i < length; i++) numbers[i] = i ^ round;
    for (int i = 0; i < 200; i++) {
      random = random * 48271 % 2147483647;
      sum += *table[random % LENGTH];
      table[random % LENGTH] = box(numbers[random % length]);
    }
  }
  tenure_print(sum);
}
