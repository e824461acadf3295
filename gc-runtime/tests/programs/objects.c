// One stack through two object files, a linked library and one that is loaded and unloaded.
#include "mover.h"
#include <dlfcn.h>

Hold hold_second, hold_linked;
static Hold *hold_loaded;

static void in_linked(void) { assert(hold_loaded(object(4), 1, collect) == 4); }
static void in_second(void) { assert(hold_linked(object(3), 1, in_linked) == 3); }
static void in_first(void) { assert(hold_second(object(2), 1, in_second) == 2); }

int main(int count, char **libraries) {
  roots = tenure_roots_new();
  for (int i = 1; i < count; i++) {
    void *library = dlopen(libraries[i], RTLD_NOW);
    assert(library);
    hold_loaded = (Hold *)dlsym(library, "hold_loaded");
    assert(hold(object(1), 1, in_first) == 1);
    printf("%zu frames, %zu roots\n", frames, moved);
    dlclose(library);
  }
  tenure_roots_free(roots);
}
