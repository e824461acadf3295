// A part of boehm.c: roots in memory that Boehm's collector does not scan.
//
// It finds the aligned words of globals by itself, but nothing thread-local or from malloc.

typedef struct { char *first; size_t count, stride; } Run;
extern const Run __start_tenure_globals[] __attribute__((weak)), __stop_tenure_globals[] __attribute__((weak));

// A pin is a run of its own key.
typedef struct { Run run; size_t uses; } Entry;
static void *runs, *pins;
static GC_push_other_roots_proc push_stacks;

static void visit_run(const Run *run, void (*visit)(void *reference)) {
  for (size_t i = 0; i < run->count; i++) {
    void *reference;
    memcpy(&reference, run->first + i * run->stride, sizeof reference);
    visit(reference);
  }
}

static void push(void *reference) { GC_push_all_eager(&reference, &reference + 1); }

static void push_run(const void *node, VISIT order, int depth) {
  (void)depth;
  if (order == leaf || order == preorder) visit_run(&(*(Entry *const *)node)->run, push);
}

static void push_pin(const void *node, VISIT order, int depth) {
  (void)depth;
  if (order == leaf || order == preorder) push((*(Entry *const *)node)->run.first);
}

static void push_roots(void) {
  twalk(runs, push_run);
  twalk(pins, push_pin);
  for (const Run *run = __start_tenure_globals; run < __stop_tenure_globals; run++)
    if (((uintptr_t)run->first | run->stride) % sizeof(void *)) visit_run(run, push);
  if (push_stacks) push_stacks();
}

static void start_roots(void) {
  push_stacks = GC_get_push_other_roots();
  GC_set_push_other_roots(push_roots);
}

static int by_address(const void *left, const void *right) {
  uintptr_t a = (uintptr_t)((const Entry *)left)->run.first, b = (uintptr_t)((const Entry *)right)->run.first;
  return (a > b) - (a < b);
}

static void add_entry(void **tree, Run run) {
  Entry *fresh = checked(malloc(sizeof *fresh));
  *fresh = (Entry){run, 0};
  GC_alloc_lock();
  Entry *entry = *(Entry **)checked(tsearch(fresh, tree, by_address));
  entry->uses++;
  GC_alloc_unlock();
  if (entry != fresh) free(fresh);
}

static void remove_entry(void **tree, void *first, const char *if_absent) {
  GC_alloc_lock();
  Entry **found = tfind(&(Entry){.run.first = first}, tree, by_address);
  if (!found) fail(if_absent);
  Entry *entry = *found;
  if (!--entry->uses) tdelete(entry, tree, by_address), free(entry);
  GC_alloc_unlock();
}

void tenure_add_roots(void *first, size_t count, size_t stride) { add_entry(&runs, (Run){first, count, stride}); }
void tenure_remove_roots(void *first) { remove_entry(&runs, first, "tenure_remove_roots: nothing was added at this address"); }

void tenure_add_code(const void *tables) {
  (void)tables;
  fail("Boehm's collector would not scan the globals of a JIT");
}

// Stacks are scanned whole, so no frame needs to be known.
void tenure_add_unmanaged_code(const void *start, size_t size) { (void)start, (void)size; }
void tenure_remove_code(const void *address) { (void)address; }

void *tenure_pin(TenureRef object) {
  char *address = (char *)((uintptr_t)object & ~tag_bits);
  add_entry(&pins, (Run){address, 0, 0});
  return address;
}

void tenure_unpin(void *address) { remove_entry(&pins, address, "tenure_unpin: nothing is pinned at this address"); }

struct TenureHandle { _Atomic TenureRef reference; };

TenureHandle *tenure_handle_new(TenureRef reference) {
  TenureHandle *handle = checked(calloc(1, sizeof *handle));
  tenure_add_roots(handle, 1, 0);
  handle->reference = reference;
  return handle;
}

TenureRef tenure_handle_get(const TenureHandle *handle) { return handle->reference; }
void tenure_handle_set(TenureHandle *handle, TenureRef reference) { handle->reference = reference; }

void tenure_handle_free(TenureHandle *handle) {
  if (handle) remove_entry(&runs, handle, "tenure_handle_free: this is no handle, or it was freed already");
  free(handle);
}
