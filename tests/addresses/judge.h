/* The judge's functions, for C and C++. */
#include <stdint.h>

#define NOINLINE __attribute__((noinline))

struct Boxed {
  long v;
};
typedef struct Boxed __attribute__((address_space(1))) *Box;

#ifdef __cplusplus
extern "C" {
#endif
Box rt_alloc(long references, long bytes);
void rt_collect(void);
void rt_print(long);
#ifdef __cplusplus
}
#endif

static inline Box box(long v) {
  Box made = rt_alloc(0, 8);
  made->v = v;
  return made;
}
