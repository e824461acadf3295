// A layout of the program's own, in the encoding that a macro chooses. The arguments are how it is
// described, and its prefix.
#include "common.h"

#if defined COMPRESSED
typedef void __attribute__((address_space(271))) *Field;
#else
typedef TenureRef Field;
#endif

#if defined LOW_TAGS
#define TAG 3
#define IMMEDIATE(n) ((uint64_t)(n) << 4)
#elif defined NAN_BOXED
#define TAG 0xFFFC000000000000
#define IMMEDIATE(n) ((uint64_t)(n) << 3)
#else
#define TAG 0
#endif

enum { BODY = 16, LENGTH = 300 };
static size_t prefix;

// Headers use every bit that a collector might want for itself.
static char HEAP *make(int shape, uint64_t length, size_t bytes) {
  return tenure_new(length << 32 | 0xFFFFFF00 | shape, BODY + bytes);
}

#define BOX(object) ((Field)(TenureRef)((char HEAP *)(object) + TAG))
#define UNBOX(field) ((char HEAP *)(TenureRef)(field) - TAG)
#define NUMBER(pair) (*(int64_t HEAP *)((pair) + BODY - prefix))
#define PAIR_FIELDS(pair) ((Field HEAP *)((pair) + BODY + 8 - prefix))
#define ELEMENTS(vector) ((Field HEAP *)((vector) + BODY - prefix))

static APART Field pair(int64_t number, Field left, Field right) {
  char HEAP *made = make(PAIR, 0, 8 + 2 * sizeof(Field));
  NUMBER(made) = number, PAIR_FIELDS(made)[0] = left, PAIR_FIELDS(made)[1] = right;
  return BOX(made);
}

static APART Field vector(int shape, size_t length) {
  return BOX(make(shape, length, length * (shape == VECTOR ? sizeof(Field) : 1)));
}

// Where there are immediates, it is one that looks like the address of an object.
static APART Field other(int i) {
#ifdef IMMEDIATE
  return (Field)IMMEDIATE((UINT64_C(1) << 38) + i);
#else
  return 0;
#endif
}

static APART void collect_by_itself(void) {
  for (uint64_t before = tenure_collections(); tenure_collections() < before + 2;) vector(BYTES, 1001);
}

static Field global;

int main(int argc, char **argv) {
  prefix = atoi(argv[2]);
  (strcmp(argv[1], "table") ? describe_by_callbacks : describe_by_table)(prefix, sizeof(Field));
  Field small = vector(VECTOR, LENGTH), large = vector(VECTOR, 30000), empty = vector(BYTES, 0), weak = vector(BYTES, 8);
  uint64_t hash = tenure_hash((TenureRef)empty);
  tenure_set_weak((TenureRef)weak, BODY - prefix, (TenureRef)empty);
  for (int round = 0; round < 3; round++) {
    for (int i = 0; i < LENGTH; i += 7) {
      Field text = vector(BYTES, i + 1);
      (UNBOX(text) + BODY - prefix)[i] = round + 1;
      Field made = pair(i + round, text, other(i));
      ELEMENTS(UNBOX(small))[i] = made;
      made = pair(-i, made, empty);
      ELEMENTS(UNBOX(large))[100 * i] = global = made;
    }
    round == 1 ? tenure_collect() : collect_by_itself();
    for (int i = 0; i < LENGTH; i += 7) {
      char HEAP *outer = UNBOX(ELEMENTS(UNBOX(large))[100 * i]), *inner = UNBOX(PAIR_FIELDS(outer)[0]);
      CHECK(NUMBER(outer) == -i && PAIR_FIELDS(outer)[0] == ELEMENTS(UNBOX(small))[i] && PAIR_FIELDS(outer)[1] == empty);
      CHECK(NUMBER(inner) == i + round && (UNBOX(PAIR_FIELDS(inner)[0]) + BODY - prefix)[i] == round + 1);
      CHECK(PAIR_FIELDS(inner)[1] == other(i) && *(uint64_t HEAP *)(inner - prefix) == (0xFFFFFF00 | PAIR));
    }
    CHECK(NUMBER(UNBOX(global)) == -(LENGTH - 1) / 7 * 7 && tenure_hash((TenureRef)empty) == hash);
    CHECK(tenure_get_weak((TenureRef)weak, BODY - prefix) == (TenureRef)empty);
  }
  puts("done");
}
