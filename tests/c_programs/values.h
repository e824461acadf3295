/* The values of a small dynamic language, in the encoding that a macro names. They are integers, pairs
   and vectors, whose first field is their length. With PLAIN it needs no collector. */
#include <stdint.h>

#define NOINLINE __attribute__((noinline))

#ifdef PLAIN
#include <stdio.h>
#include <stdlib.h>
#define MANAGED
#define tenure_alloc(references, bytes) calloc(8 * (references) + (bytes) + 1, 1)
#define tenure_collect() ((void)0)
#define tenure_print(number) printf("%ld\n", (long)(number))
#else
#define MANAGED __attribute__((address_space(1)))
void MANAGED *tenure_alloc(long references, long bytes);
void tenure_collect(void);
void tenure_print(long);
#endif

typedef char MANAGED *Value;
#if defined(NARROW) && !defined(PLAIN)
typedef char __attribute__((address_space(271))) *Field;
#else
typedef Value Field;
#endif
typedef Field MANAGED *Fields;

static uintptr_t bits(Value v) { return (uintptr_t)v; }

#if defined(ODD_NUMBERS)
static Value number(long n) { return (Value)(2 * n + 1); }
static long integer(Value v) { return (long)bits(v) >> 1; }
static int is_number(Value v) { return bits(v) & 1; }
static int is_pair(Value v) { return (bits(v) & 7) == 2; }
static Value tagged(Fields f, int is_pair) { return (Value)f + (is_pair ? 2 : 4); }
static Fields fields(Value v) { return (Fields)(bits(v) & ~7ul); }
#define PAIR_FIELDS(v) ((Fields)((v) - 2))
#define PLUS(a, b) ((Value)(bits(a) + bits(b) - 1))
#elif defined(SHIFTED_NUMBERS)
static Value number(long n) { return (Value)((uintptr_t)n << 3); }
static long integer(Value v) { return (long)bits(v) >> 3; }
static int is_number(Value v) { return bits(v) % 8 == 0; }
static int is_pair(Value v) { return (bits(v) & 7) == 1; }
static Value tagged(Fields f, int is_pair) { return (Value)((uintptr_t)f | (is_pair ? 1 : 3)); }
static Fields fields(Value v) { return (Fields)(bits(v) >> 3 << 3); }
#define PAIR_FIELDS(v) ((Fields)(bits(v) ^ 1))
#define PLUS(a, b) ((Value)(bits(a) + bits(b)))
#elif defined(NAN_BOXED)
typedef union { Value v; double d; } Pun;
static Value number(long n) { return ((Pun){.d = n}).v; }
static long integer(Value v) { return ((Pun){.v = v}).d; }
static int is_number(Value v) { return bits(v) < 0xfffcul << 48; }
static int is_pair(Value v) { return bits(v) >> 48 == 0xfffc; }
static Value tagged(Fields f, int is_pair) { return (Value)((uintptr_t)f | (is_pair ? 0xfffcul : 0xfffdul) << 48); }
static Fields fields(Value v) { return (Fields)(bits(v) << 16 >> 16); }
#elif defined(TOP_BYTE)
static Value number(long n) { return (Value)((uintptr_t)n << 8 >> 8 | 0x21ul << 56); }
static long integer(Value v) { return (long)(bits(v) << 8) >> 8; }
static int is_number(Value v) { return bits(v) >> 61 & 1; }
static int is_pair(Value v) { return (bits(v) >> 56 & 0x3f) == 9; }
static Value tagged(Fields f, int is_pair) { return (Value)f + (is_pair ? 9ul << 56 | 4 : 10ul << 56); }
static Fields fields(Value v) { return (Fields)(bits(v) & 0x00fffffffffffff8); }
#elif defined(NARROW)
/* A number is an object whose first field is null, and a pair is a vector of length 1. */
static Fields fields(Value v) { return (Fields)v; }
static Value tagged(Fields f, int is_pair) { return (Value)f; }
static int is_number(Value v) { return !fields(v)[0]; }
static long integer(Value v) { return ((long MANAGED *)v)[1]; }
static Value number(long n) {
  long MANAGED *made = tenure_alloc(2, 8);
  made[1] = n;
  return (Value)made;
}
#endif

#ifndef PAIR_FIELDS
#define PAIR_FIELDS(v) fields(v)
#define PLUS(a, b) number(integer(a) + integer(b))
#endif

static Value get(Value v, long i) { return (Value)fields(v)[i]; }
static void set(Value v, long i, Value item) { fields(v)[i] = (Field)item; }
static long length(Value v) { return integer(get(v, 0)); }

#ifdef NARROW
static int is_pair(Value v) { return !is_number(v) && length(v) == 1; }
#endif

static Value pair(Value item) {
  Value one = number(1);
  Fields made = tenure_alloc(2, 0);
  made[0] = (Field)one, made[1] = (Field)item;
  return tagged(made, 1);
}

static Value vector(long count, Value item) {
  Value size = number(count);
  Fields made = tenure_alloc(count + 1, 0);
  made[0] = (Field)size;
  for (long i = 1; i <= count; i++) made[i] = (Field)item;
  return tagged(made, 0);
}

static NOINLINE long total(Value v, int depth) {
  if (is_number(v)) return integer(v) % 1000;
  if (depth == 0) return is_pair(v);
  if (depth == 3) tenure_collect();
  long sum = 0;
  for (long i = 1; i <= length(v); i++) sum += i * total(get(v, i), depth - 1);
  return sum % 1000;
}

static NOINLINE Value same(Value v) {
  tenure_collect();
  return v;
}

static NOINLINE Field same_field(Field f) {
  tenure_collect();
  return f;
}

typedef struct { Field first; int between; Field second; Value whole; } Record;

static NOINLINE void exchange(Record *r) {
  Field first = r->first;
  tenure_collect();
  r->first = r->second, r->second = first;
}

static Field global_fields[3];
