// A stack machine on NaN-boxed values, with the idioms of real ones: a struct around the bits' pointer, unions,
// `memcpy`, a switch on the tag, and a stack of values in the frame.
// gc: boxed
#include "values.h"

typedef struct { Ref word; } Value;
typedef struct { Value first, second; } Pair;
enum { OBJECT = 0xfffc, TRUTH = 0xfffd, INTEGER = 0xfffe };

static uint64_t bits(Value v) { return (uint64_t)v.word; }
static Value make(uint64_t tag, uint64_t payload) { return (Value){(Ref)(tag << 48 | payload)}; }
static Value integer(int64_t n) { return make(INTEGER, n & 0xffffffffffff); }
static int64_t as_integer(Value v) { return (int64_t)(bits(v) << 16) >> 16; }
static Pair MANAGED *as_pair(Value v) { return (Pair MANAGED *)(bits(v) ^ (uint64_t)OBJECT << 48); }

static Value real(double d) {
  Value v;
  __builtin_memcpy(&v, &d, sizeof v);
  return v;
}

static double as_real(Value v) {
  union { Value v; double d; } pun = {v};
  return pun.d;
}

static Value cons(Value first, Value second) {
  Pair MANAGED *pair = (Pair MANAGED *)tenure_alloc(2, 0);
  *pair = (Pair){first, second};
  return make(OBJECT, (uint64_t)pair);
}

NOINLINE static double weigh(Value v) {
  switch (bits(v) >> 48) {
  case OBJECT: {
    Pair pair = *as_pair(v);
    return weigh(pair.first) + 2 * weigh(pair.second);
  }
  case TRUTH: return bits(v) & 1;
  case INTEGER: return as_integer(v);
  default: return as_real(v);
  }
}

NOINLINE static Pair split(Value v) {
  Value copy = cons(as_pair(v)->second, as_pair(v)->first);
  return *as_pair(copy);
}

static Value add(Value a, Value b) {
  if (bits(a) >> 48 == INTEGER && bits(b) >> 48 == INTEGER) return integer(as_integer(a) + as_integer(b));
  return real(weigh(a) + weigh(b));
}

NOINLINE static Value run(const char *code) {
  Value stack[8], *top = stack;
  for (;; code++) switch (*code) {
    case 'h': *top++ = real(0.5); break;
    case 'd': top[0] = top[-1], top++; break;
    case 'c': top--, top[-1] = cons(top[-1], top[0]); break;
    case '+': top--, top[-1] = add(top[-1], top[0]); break;
    case '=': top--, top[-1] = make(TRUTH, bits(top[-1]) == bits(top[0])); break;
    case 's': {
      Pair both = split(top[-1]);
      top[-1] = both.first, *top++ = both.second;
      break;
    }
    case 0: return top[-1];
    default: *top++ = integer(*code - '5');
    }
}

int main(void) {
  const char *programs[] = {"79+", "1h+", "78cd=", "78c9csc", "hdc3cdc6+"};
  for (int i = 0; i < 5; i++) tenure_print(10 * weigh(run(programs[i])));
  return 0;
}
