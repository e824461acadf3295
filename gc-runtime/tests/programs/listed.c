// Counts the global roots as a library comes and goes.
#include <dlfcn.h>
#include <stdio.h>
#include <tenure_runtime.h>

extern void *shared;

static void count(void **slot, const void *metadata, void *total) {
  (void)slot, (void)metadata;
  ++*(int *)total;
}

static void print_count(const TenureRoots *roots) {
  int total = 0;
  tenure_roots_visit_globals(roots, count, &total);
  printf("%d\n", total);
}

int main(int argc, char **argv) {
  TenureRoots *roots = tenure_roots_new();
  print_count(roots);
  tenure_roots_add_global(roots, &shared);
  print_count(roots);
  for (int round = 0; round < 2; round++) {
    void *library = dlopen(argv[argc - 1], RTLD_NOW);
    if (!library) return 1;
    print_count(roots);
    dlclose(library);
    print_count(roots);
  }
}
