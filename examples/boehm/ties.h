// A part of boehm.c: weak fields, ephemerons, finalizers and the frames that objects own.
//
// Boehm's collector has no ephemerons. So when it has marked all that the roots reach, `settle_ties`
// marks on by itself. A stopped thread may be inside malloc then, so that function must not call it.
#include <sys/mman.h>

typedef enum { WEAK, EPHEMERON, FRAME, FINALIZER, ENDED } Kind;

// In memory that the collector does not scan.
typedef struct Tie {
  struct Tie *next;
  Kind kind;
  bool is_traced;
  char *owner;
  void *place;  // The weak field, or the frame's table.
  void *data;   // The frame's memory, or the finalizer's argument.
  TenureFinalizer run;
} Tie;

static Tie *ties, *due, *dead;
// Weak ties by their field, and frames by their owner.
static void *tie_index;

// A weak field holds the negation of its reference, which looks like no pointer.
static void *flip(void *reference) { return (void *)-(uintptr_t)reference; }

static bool is_reached(void *reference) { return !GC_base(reference) || GC_is_marked(GC_base(reference)); }

static struct { void **objects; size_t count, bytes; } unscanned;

static void mark_one(void *reference) {
  if (is_reached(reference)) return;
  if (unscanned.count * sizeof(void *) == unscanned.bytes) {
    size_t bytes = unscanned.bytes ? 2 * unscanned.bytes : 1 << 16;
    unscanned.objects = unscanned.bytes ? mremap(unscanned.objects, unscanned.bytes, bytes, MREMAP_MAYMOVE)
                                        : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (unscanned.objects == MAP_FAILED) fail("the system is out of memory");
    unscanned.bytes = bytes;
  }
  GC_set_mark_bit(unscanned.objects[unscanned.count++] = GC_base(reference));
}

static void mark(void *reference) {
  for (mark_one(reference); unscanned.count;) {
    size_t size;
    char *object = unscanned.objects[--unscanned.count];
    if (GC_get_kind_and_size(object, &size) != GC_I_PTRFREE)
      visit_run(&(Run){object, size / sizeof(void *), sizeof(void *)}, mark_one);
  }
}

// Each round passes all ties, so a chain of ephemerons in the wrong order takes quadratic time.
static void mark_dependents(void) {
  for (bool has_traced = true; has_traced;) {
    has_traced = false;
    for (Tie *tie = ties; tie; tie = tie->next) {
      void **field = tie->place;
      if (tie->is_traced || !is_reached(tie->owner)) continue;
      if (tie->kind == EPHEMERON && is_reached(flip(field[0])))
        mark(flip(field[1]));
      else if (tie->kind == FRAME)
        for (size_t i = 0; i < *(size_t *)tie->place; i++) visit_run((Run *)(field + 1) + i, mark);
      else
        continue;
      has_traced = tie->is_traced = true;
    }
  }
}

// Moves the ties whose owners are unreached to another list: all, or only the finalizers.
static void move_unreached(Tie **list, bool takes_all) {
  for (Tie **link = &ties, *tie; (tie = *link);)
    if ((takes_all || tie->kind == FINALIZER) && (tie->kind == ENDED || !is_reached(tie->owner)))
      *link = tie->next, tie->next = *list, *list = tie;
    else
      link = &tie->next;
}

static void settle_ties(void) {
  for (Tie *tie = due; tie; tie = tie->next) mark(tie->owner);
  for (Tie *tie = ties; tie; tie = tie->next) tie->is_traced = false;
  mark_dependents();
  for (Tie *tie = ties; tie; tie = tie->next)
    if (tie->kind <= EPHEMERON && !is_reached(flip(*(void **)tie->place)))
      memset(tie->place, 0, (tie->kind == EPHEMERON ? 2 : 1) * sizeof(void *));
  move_unreached(&due, false);
  for (Tie *tie = due; tie; tie = tie->next) mark(tie->owner);
  mark_dependents();
  move_unreached(&dead, true);
}

static int by_key(const void *left, const void *right) {
  const Tie *a = left, *b = right;
  if ((a->kind == FRAME) != (b->kind == FRAME)) return a->kind == FRAME ? 1 : -1;
  uintptr_t x = (uintptr_t)(a->kind == FRAME ? a->owner : a->place), y = (uintptr_t)(b->kind == FRAME ? b->owner : b->place);
  return (x > y) - (x < y);
}

static void free_dead_ties(void) {
  for (Tie *tie; (tie = dead); free(tie)) {
    dead = tie->next;
    if (tie->kind != ENDED) tdelete(tie, &tie_index, by_key);
    if (tie->kind == FRAME) free(tie->data);
  }
}

// These two need the collector's lock.
static Tie *add_tie(Tie tie) {
  tie.next = ties;
  return ties = memcpy(checked(malloc(sizeof tie)), &tie, sizeof tie);
}

static Tie *find_tie(Tie key) {
  Tie **found = tfind(&key, &tie_index, by_key);
  return found ? *found : NULL;
}

static char *untagged(TenureRef object) {
  if (!GC_base(object)) fail("an owner must be an object of the heap");
  return (char *)((uintptr_t)object & ~tag_bits);
}

static void set_weak_fields(Kind kind, TenureRef owner, ptrdiff_t offset, TenureRef key, TenureRef value) {
  void **field = (void **)(untagged(owner) + offset);
  Tie wanted = {.kind = kind, .owner = owner, .place = field};
  GC_alloc_lock();
  Tie *earlier = find_tie(wanted);
  if (earlier && earlier->kind == EPHEMERON) field[1] = NULL;
  if (earlier) earlier->kind = kind;
  else checked(tsearch(add_tie(wanted), &tie_index, by_key));
  field[0] = flip(key);
  if (kind == EPHEMERON) field[1] = flip(value);
  GC_alloc_unlock();
  GC_reachable_here(key);
  GC_reachable_here(value);
}

void tenure_set_weak(TenureRef owner, ptrdiff_t offset, TenureRef target) { set_weak_fields(WEAK, owner, offset, target, NULL); }

void tenure_set_ephemeron(TenureRef owner, ptrdiff_t offset, TenureRef key, TenureRef value) {
  set_weak_fields(EPHEMERON, owner, offset, key, value);
}

TenureRef tenure_get_weak(TenureRef owner, ptrdiff_t offset) {
  void **field = (void **)(untagged(owner) + offset), *volatile target;
  LOCKED(target = flip(*field));
  return target;
}

void tenure_own_frame(TenureRef owner, const void *table, void *memory) {
  Tie wanted = {.kind = FRAME, .owner = untagged(owner), .place = (void *)table, .data = memory};
  GC_alloc_lock();
  Tie *earlier = find_tie(wanted);
  if (earlier && table) fail("tenure_own_frame: this object owns a frame already");
  if (earlier) tdelete(earlier, &tie_index, by_key), earlier->kind = ENDED;
  if (table) checked(tsearch(add_tie(wanted), &tie_index, by_key));
  GC_alloc_unlock();
}

void tenure_add_finalizer(TenureRef object, TenureFinalizer run, void *data) {
  untagged(object);
  LOCKED(add_tie((Tie){.kind = FINALIZER, .owner = object, .data = data, .run = run}));
}

uint64_t tenure_run_finalizers(void) {
  for (uint64_t count = 0;; count++) {
    GC_alloc_lock();
    Tie *next = due;
    volatile Tie copy = next ? *next : (Tie){0};
    if (next) due = next->next;
    GC_alloc_unlock();
    if (!next) return count;
    free(next);
    copy.run(copy.owner, copy.data);
  }
}
