#include <stdint.h>

#define MANAGED __attribute__((address_space(1)))
#define NOINLINE __attribute__((noinline))

typedef char MANAGED *Ref;

Ref tenure_alloc(int64_t references, int64_t bytes);
void tenure_collect(void);
void tenure_print(int64_t);
