// Visits the roots in shadow frames and globals, for the examples' runtimes. docs/runtime.md has the layouts.
#include <stdint.h>

typedef struct { int32_t roots, metas; const int64_t *meta[]; } FrameMap;
typedef struct Frame { struct Frame *caller; const FrameMap *map; void *slots[]; } Frame;
typedef struct { char *address; int64_t count, stride; } Run;
typedef void Visitor(void **slot);

_Thread_local Frame *llvm_gc_root_chain;
extern const Run __start_tenure_globals[] __attribute__((weak));
extern const Run __stop_tenure_globals[] __attribute__((weak));

static void visit_run(Run run, Visitor *visit) {
  for (; run.count--; run.address += run.stride)
    if (*(void **)run.address) visit((void **)run.address);
}

static void visit_frames(Visitor *visit) {
  for (Frame *frame = llvm_gc_root_chain; frame; frame = frame->caller)
    for (int i = 0; i < frame->map->roots; i++) {
      const int64_t *runs = i < frame->map->metas ? frame->map->meta[i] : 0;
      char *held = frame->slots[i];
      if (held && !runs) visit(&frame->slots[i]);
      for (int n = held && runs ? *runs++ & 0xFFFF : 0; n--; runs += 3)
        visit_run((Run){held + runs[0], runs[1], runs[2]}, visit);
    }
}

static void visit_globals(Visitor *visit) {
  for (const Run *run = __start_tenure_globals; run < __stop_tenure_globals; run++)
    visit_run(*run, visit);
}
