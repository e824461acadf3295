// The argument names a mistake that the stress collector must report. Nothing here is lowered, so
// each reference is in a global root.
#include <string.h>
#include <tenure_gc.h>

#include "native.h"

static TenureRef *object, other;

static size_t too_small(const void *unused) { return 16; }
static size_t right_size(const void *unused) { return 24; }
static void no_fields(void *unused, TenureFieldVisitor visit, void *data) {}
static void past_the_end(void *start, TenureFieldVisitor visit, void *data) { visit((char *)start + 24, 0, data); }
static void polls(void *unused, TenureFieldVisitor visit, void *data) { tenure_poll(); }
static void *allocates(void *unused) { return tenure_alloc(0, 0); }

static void collect_with(TenureSize size, TenureTrace trace) {
  tenure_use_layout(0, size, trace);
  object = tenure_new(0, 24);
  tenure_collect();
}

int main(int argc, char **argv) {
#define IS(name) (!strcmp(argv[1], name))
  tenure_use_barrier(1);
  tenure_add_root((TenureRef *)&object), tenure_add_root(&other);
  if IS ("size") collect_with(too_small, no_fields);
  if IS ("field") collect_with(right_size, past_the_end);
  if IS ("callback") collect_with(right_size, polls);
  if IS ("alloc") collect_with(right_size, no_fields);
  if IS ("shape") tenure_use_shapes(0, 0, &(TenureShape){.size = 16, .fields = (int32_t[]){16}, .field_count = 1}, 1);
  if IS ("index") tenure_use_shapes(0, 0xF0, &(TenureShape){.size = 16}, 1), tenure_new(0x10, 16), tenure_collect();

  object = tenure_alloc(2, 8), other = tenure_alloc(0, 0);
  object[1] = other;
  if (!IS("barrier")) tenure_write(object, &object[1], other);
  if IS ("slot") tenure_write(other, &object[2], other);
  TenureRef stale = other;
  char *pinned = tenure_pin(object);
  tenure_unpin(pinned);
  if IS ("unpin") tenure_unpin(pinned);
  tenure_collect();
  if IS ("pin") return pinned[16];
  if IS ("stale") tenure_hash(stale);
  if IS ("weak") tenure_set_weak(object, 24, other);
  if IS ("late") tenure_use_layout(0, right_size, no_fields);
  if IS ("new") tenure_new(0, 16);
  if IS ("blocking") tenure_blocking(allocates, NULL);
}
