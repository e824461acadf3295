// Weak fields, ephemerons and finalizers, through minor and full collections.
#include "common.h"

enum { COUNT = 60, KEY = 0, VALUE = 8, LARGE = 40000 };
typedef TenureRef HEAP *Array;

static Array array(void) { return tenure_alloc(COUNT, 0); }
static TenureRef cell(void) { return tenure_alloc(0, 16); }
static int64_t value_at(TenureRef owner, ptrdiff_t offset) { return ((List)tenure_get_weak(owner, offset))->value; }

static APART int64_t count_cleared(Array cells, ptrdiff_t offset) {
  int64_t count = 0;
  for (int i = 0; i < COUNT; i++) count += !tenure_get_weak(cells[i], offset);
  return count;
}

static APART void drop(Array objects) {
  for (int i = 0; i < COUNT; i++) objects[i] = NULL;
}

// Old cells get young targets, some of them too large to move.
static APART void weak_fields(void (*collect)(void), size_t bytes) {
  Array cells = array(), targets = array();
  for (int i = 0; i < COUNT; i++) cells[i] = cell();
  tenure_collect();
  for (int i = 0; i < COUNT; i++) tenure_set_weak(cells[i], KEY, tenure_alloc(1, bytes));
  collect(), collect();
  CHECK(are_most(count_cleared(cells, KEY), COUNT));
  for (int i = 0; i < COUNT; i++) {
    List target = tenure_alloc(1, bytes);
    target->value = i, targets[i] = target;
    tenure_set_weak(cells[i], KEY, target);
  }
  collect(), collect(), tenure_collect();
  for (int i = 0; i < COUNT; i++) CHECK(tenure_get_weak(cells[i], KEY) == targets[i] && value_at(cells[i], KEY) == i);
  drop(targets), tenure_collect();
  CHECK(are_most(count_cleared(cells, KEY), COUNT));
}

// Each value refers to its own key, which must not keep that alive.
static APART void ephemerons(void (*collect)(void)) {
  Array cells = array(), keys = array();
  for (int i = 0; i < COUNT; i++) {
    keys[i] = node(NULL, i), cells[i] = cell();
    List value = node(keys[i], -i);
    tenure_set_ephemeron(cells[i], KEY, keys[i], value);
  }
  collect(), tenure_collect();
  for (int i = 0; i < COUNT; i++)
    CHECK(value_at(cells[i], VALUE) == -i && ((List)tenure_get_weak(cells[i], VALUE))->next == keys[i]);
  tenure_set_weak(cells[0], KEY, keys[0]);
  CHECK(!tenure_get_weak(cells[0], VALUE));
  drop(keys), tenure_collect();
  CHECK(are_most(count_cleared(cells, KEY), COUNT) && are_most(count_cleared(cells, VALUE), COUNT));
}

// Each key is reached only through the value before it.
static APART void chain(void (*collect)(void), int length) {
  Array cells = tenure_alloc(length, 0);
  List first = node(NULL, 0), key = first;
  for (int i = 0; i < length; i++) {
    List next = node(NULL, i + 1), value = node(next, 0);
    cells[i] = cell();
    tenure_set_ephemeron(cells[i], KEY, key, value);
    key = next;
  }
  collect(), tenure_collect();
  for (int i = 0; i < length; i++) CHECK(value_at(cells[i], KEY) == i);
  CHECK(tenure_get_weak(cells[0], KEY) == first);
}

static Array revived;
static int64_t calls;

typedef struct { List child; TenureRef weak; int64_t number; int64_t key, value; } Resource;

static void finalize(TenureRef object, void *data) {
  Resource HEAP *resource = object;
  // A finalizer may collect.
  tenure_collect();
  CHECK(resource->child->value == resource->number && resource->number == (intptr_t)data);
  CHECK(!tenure_get_weak(resource->weak, KEY));
  // An ephemeron whose key lives on comes back with its owner.
  CHECK(value_at(resource, offsetof(Resource, value)) == -resource->number);
  revived[resource->number] = resource, calls++;
}

static APART void make_resource(intptr_t number) {
  Resource HEAP *resource = tenure_alloc(2, 24);
  resource->child = node(NULL, number), resource->weak = cell(), resource->number = number;
  tenure_set_weak(resource->weak, KEY, resource);
  List value = node(NULL, -number);
  tenure_set_ephemeron(resource, offsetof(Resource, key), revived, value);
  tenure_add_finalizer(resource, finalize, (void *)number);
}

static void forbidden(TenureRef object, void *data) { CHECK(data); }

static APART void finalizers(void (*collect)(void)) {
  static TenureHandle *kept;
  revived = array(), calls = 0;
  kept = tenure_handle_new(node(NULL, 0));
  tenure_add_finalizer(tenure_handle_get(kept), forbidden, NULL);
  for (int i = 0; i < COUNT; i++) make_resource(i);
  collect(), collect(), tenure_collect();
  CHECK(calls == 0);
  uint64_t count = tenure_run_finalizers();
  CHECK(count == calls && are_most(calls, COUNT));
  tenure_collect();
  for (int i = 0; i < COUNT; i++) CHECK(!revived[i] || ((Resource HEAP *)revived[i])->child->value == i);
  drop(revived), tenure_collect();
  // None runs twice.
  tenure_run_finalizers();
  CHECK(are_most(calls, COUNT));
}

static void count_call(TenureRef object, void *data) { calls++; }

// A full collection judges young and old together, although only the young one leads to the old.
static APART void young_refers_to_old(void) {
  static List old;
  TenureRef weak = cell();
  old = node(NULL, 0), calls = 0;
  tenure_set_weak(weak, KEY, old);
  tenure_add_finalizer(old, count_call, NULL);
  tenure_collect();
  tenure_add_finalizer(node(old, 1), count_call, NULL);
  old = NULL;
  tenure_collect();
  tenure_run_finalizers();
  CHECK(calls == 2 && !tenure_get_weak(weak, KEY));
}

int main(int argc, char **argv) {
#ifndef CONSERVATIVE
  young_refers_to_old();
#endif
  void (*const ways[])(void) = {churn, tenure_collect};
  for (int way = 0; way < 2; way++) {
    weak_fields(ways[way], 8);
    weak_fields(ways[way], LARGE);
    ephemerons(ways[way]);
    chain(ways[way], argc > 1 ? atoi(argv[1]) : COUNT);
    finalizers(ways[way]);
  }
  puts("done");
}
