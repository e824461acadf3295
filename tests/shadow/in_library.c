/* Driver for in_library.ll, which it loads with dlopen. Built with -DLIBRARY, it is the rest of that
 * library, with too much thread-local data for a fixed place. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

#ifdef LIBRARY
__thread char ballast[1 << 16];
void **tenure_root_chain(void);
double multiply(double a, double b) {
  printf("linked: %d\n", *tenure_root_chain() != NULL);
  return a * b;
}
#else
static void *use(void *library) {
  double (*add)(double *, double, double, double) = dlsym(library, "add"), object;
  void **(*chain)(void) = dlsym(library, "tenure_root_chain");
  double sum = add(&object, 5, 8, 2);
  printf("sum: %g, unlinked: %d\n", sum, *chain() == NULL);
  return NULL;
}

int main(void) {
  void *library = dlopen("./library.so", RTLD_NOW);
  if (!library) return puts(dlerror());
  pthread_t thread;
  pthread_create(&thread, NULL, use, library);
  pthread_join(thread, NULL);
  use(library);
}
#endif
