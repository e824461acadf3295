/* A hostile moving collector for testing GC lowerings (x86-64 Linux, one thread).
 * Every collection copies each live object to addresses never used before and
 * revokes access to the old ones. Any violation prints "judge: ..." and exits
 * with status 70. README.md describes the ABI and the root conventions. */
#define _GNU_SOURCE
#include <elf.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

typedef uintptr_t word;

#define ROUND_UP(n, to) (((n) + (to) - 1) / (to) * (to))
#define VECTOR(T) struct { T *at; size_t len, cap; }
#define PUSH(v, ...) do { \
    if ((v).len == (v).cap && !((v).at = realloc((v).at, ((v).cap = 2 * (v).cap + 64) * sizeof *(v).at))) \
      fail("out of memory"); \
    (v).at[(v).len++] = (__typeof__(*(v).at)){__VA_ARGS__}; \
  } while (0)

static _Noreturn __attribute__((format(printf, 1, 2))) void fail(const char *format, ...) {
  va_list args;
  va_start(args, format);
  fflush(stdout);
  fputs("judge: ", stderr);
  vfprintf(stderr, format, args);
  fputc('\n', stderr);
  _exit(70);
}

static long every = 1;
static bool audit_pre, audit_post, allow_elision, lax_frames, stay;
static long ticks, collections, survivors, polls, reads, pre_writes, post_writes;

/* ---- Heap. Objects have no header; their metadata sits in a side table. ---- */

typedef struct { word pre_seen, post_seen; bool announced; } Audit;
typedef struct { word start, moved_to; size_t nptrs, size; Audit *audit; bool fresh; } Object;
typedef struct { word start, top, end; VECTOR(Object) objects; } Space;

#define ARENA_SIZE (1UL << 40)
#define CHUNK (1UL << 16)
static word arena;
static Space heap, next_heap;
extern char __executable_start[], _end[];

static bool in_arena(word p) { return p - arena < ARENA_SIZE; }

/* Null, small sentinels and static objects are legal references that never move. */
static bool is_immortal(word p) { return p < 4096 || (p >= (word)__executable_start && p < (word)_end); }

/* Irregular gaps keep one-past-end pointers off the next object and make
 * neighbours move by different distances, which exposes a mixed-up base. */
static word place(Space *s, size_t nptrs, size_t size) {
  static uint64_t seed;
  seed = seed * 6364136223846793005 + 1;
  word start = s->top + 16 * (1 + (seed >> 60));
  s->top = start + ROUND_UP(size, 16);
  if (s->top >= s->end) {
    word end = ROUND_UP(s->top + 1, CHUNK);
    if (!in_arena(end) || mprotect((void *)s->end, end - s->end, PROT_READ | PROT_WRITE))
      fail("arena exhausted");
    s->end = end;
  }
  PUSH(s->objects, start, 0, nptrs, size, audit_pre || audit_post ? calloc(nptrs, sizeof(Audit)) : NULL, s == &heap);
  return start;
}

static int compare_object(const void *key, const void *element) {
  const Object *o = element;
  return (word)key < o->start ? -1 : (word)key > o->start + o->size;
}

static Object *object_around(word p) {
  return bsearch((void *)p, heap.objects.at, heap.objects.len, sizeof(Object), compare_object);
}

static Object *object_at(word p, const char *what) {
  Object *o = object_around(p);
  if (o && o->start == p) return o;
  if (o) fail("%s is not an object start: %#lx is %lu bytes into an object", what, p, p - o->start);
  fail("%s is %s: %#lx", what, in_arena(p) && p < heap.start ? "a stale pointer" : "not an object", p);
}

static word forward(word p, const char *what) {
  if (is_immortal(p)) return p;
  Object *o = object_at(p, what);
  if (!o->moved_to && stay) {
    o->moved_to = p;
    PUSH(next_heap.objects, p, 0, o->nptrs, o->size);
  } else if (!o->moved_to) {
    o->moved_to = place(&next_heap, o->nptrs, o->size);
    memcpy((void *)o->moved_to, (void *)p, o->size);
  }
  return o->moved_to;
}

/* ---- Roots. Writes wait until all roots are read, so slots may repeat. ---- */

typedef struct { word *slot, value; } Update;
static VECTOR(Update) updates;
static VECTOR(word *) globals;
typedef struct { word address; size_t count, stride; } Run;
static VECTOR(Run) added;
extern const Run __start_tenure_globals[] __attribute__((weak)), __stop_tenure_globals[] __attribute__((weak));

static void visit_derived(word base, word *slot, const char *what) {
  if (!is_immortal(base)) PUSH(updates, slot, *slot + (forward(base, what) - base));
}

static void visit_slot(word address, const char *what) { visit_derived(*(word *)address, (word *)address, what); }

static void visit_run(word address, size_t count, size_t stride) {
  for (; count--; address += stride) visit_slot(address, "stack memory root");
}

static int runs_in(uint64_t tag) { return tag >> 16 == 0x7E4E ? tag & 0xFFFF : 0; }

typedef struct { int32_t nroots, nmeta; const uint64_t *meta[]; } FrameMap;
typedef struct ShadowFrame { struct ShadowFrame *next; const FrameMap *map; word roots[]; } ShadowFrame;
ShadowFrame **tenure_root_chain(void);

/* A root with metadata {tag, offset, count, stride, ...} holds the address of stack memory. */
static void visit_shadow_stack(void) {
  word below = (word)__builtin_frame_address(0);
  for (ShadowFrame *f = *tenure_root_chain(); f; f = f->next) {
    if ((word)f < below) fail("shadow stack holds a frame that has already returned");
    for (int i = 0; i < f->map->nroots; i++) {
      const uint64_t *runs = i < f->map->nmeta ? f->map->meta[i] : NULL;
      int nruns = runs ? runs_in(*runs++) : 0;
      if (!nruns) visit_slot((word)&f->roots[i], "shadow stack root");
      for (; nruns && f->roots[i]; nruns--, runs += 3) visit_run(f->roots[i] + runs[0], runs[1], runs[2]);
    }
  }
}

/* ---- Stack maps, format version 3. ---- */

typedef struct { uint8_t version, pad[3]; uint32_t nfunctions, nconstants, nrecords; } MapHeader;
typedef struct { uint64_t address, frame_size, nrecords; } MapFunction;
typedef struct { uint8_t kind, pad; uint16_t size, reg, pad2; int32_t offset; } Location;
typedef struct { uint64_t id; uint32_t offset; uint16_t flags, nlocations; Location locations[]; } Record;
typedef struct { word pc, frame_size; const Record *record; const uint64_t *constants; } Site;
typedef struct { word pc, sp, rbp, rbx; } Frame; /* rbp and rbx are 0 when unknown */
enum { REGISTER = 1, DIRECT, INDIRECT, CONSTANT, CONSTANT_INDEX };
enum { RBX = 3, RBP = 6, RSP = 7 };
#define DYNAMIC_SIZE UINT64_MAX
static VECTOR(Site) sites;

static int compare_site(const void *a, const void *b) {
  word x = ((const Site *)a)->pc, y = ((const Site *)b)->pc;
  return (x > y) - (x < y);
}

static const Site *site_at(word pc) {
  return bsearch(&(Site){.pc = pc}, sites.at, sites.len, sizeof(Site), compare_site);
}

/* Indexes one object file's map and returns the address that follows it. */
static word index_map(word p) {
  const MapHeader *header = (void *)p;
  if (header->version != 3) fail("stack map version %d is not supported", header->version);
  const MapFunction *functions = (void *)(header + 1);
  const uint64_t *constants = (void *)(functions + header->nfunctions);
  p = (word)(constants + header->nconstants);
  for (const MapFunction *f = functions; f < functions + header->nfunctions; f++)
    for (uint64_t i = 0; i < f->nrecords; i++) {
      const Record *r = (void *)p;
      PUSH(sites, f->address + r->offset, f->frame_size, r, constants);
      p = ROUND_UP((word)(r->locations + r->nlocations), 8);
      uint16_t live_outs = ((uint16_t *)p)[1];
      p = ROUND_UP(p + 4 + 4 * live_outs, 8);
    }
  return p;
}

/* The section has no global symbol, so look it up in the executable's headers. */
static void load_stack_maps(void) {
  int fd = open("/proc/self/exe", O_RDONLY);
  size_t size = lseek(fd, 0, SEEK_END);
  char *file = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
  if (file == MAP_FAILED) fail("cannot read the executable");
  const Elf64_Ehdr *elf = (void *)file;
  const Elf64_Shdr *sections = (void *)(file + elf->e_shoff);
  const char *names = file + sections[elf->e_shstrndx].sh_offset;
  word bias = elf->e_type == ET_DYN ? (word)__executable_start : 0;
  for (const Elf64_Shdr *s = sections; s < sections + elf->e_shnum; s++)
    if (!strcmp(names + s->sh_name, ".llvm_stackmaps"))
      for (word p = bias + s->sh_addr; p < bias + s->sh_addr + s->sh_size;) p = index_map(p);
  if (sites.len) qsort(sites.at, sites.len, sizeof(Site), compare_site);
  munmap(file, size);
  close(fd);
}

static word address_of(const Location *l, const Frame *f) {
  if (l->kind == REGISTER) fail("value in register %d at %#lx: only stack slots are supported", l->reg, f->pc);
  word base = l->reg == RSP ? f->sp : l->reg == RBP ? f->rbp : l->reg == RBX ? f->rbx : 0;
  if (!base) fail("cannot recover register %d at %#lx: add uwtable", l->reg, f->pc);
  return base + l->offset;
}

static word value_of(const Location *l, const Site *site, const Frame *f) {
  if (l->kind == CONSTANT) return l->offset;
  if (l->kind == CONSTANT_INDEX) return site->constants[l->offset];
  return l->kind == DIRECT ? address_of(l, f) : *(word *)address_of(l, f);
}

/* Layout: convention, flags, deopt count, deopt operands, base/derived pairs, allocas. */
static void visit_frame(const Site *site, const Frame *f) {
  const Location *l = site->record->locations, *end = l + site->record->nlocations;
  if (end - l < 3 || l[2].kind != CONSTANT) fail("record at %#lx is not a statepoint", f->pc);
  int ndeopt = l[2].offset;
  l += 3 + ndeopt;
  const Location *trailer = l - 1;
  int nruns = ndeopt && trailer->kind == CONSTANT ? runs_in(trailer->offset) : 0;
  if (nruns && 4 * nruns >= ndeopt) fail("deopt operands at %#lx hold fewer runs than their trailer says", f->pc);
  for (const Location *run = trailer - 4 * nruns; run < trailer; run += 4)
    visit_run(value_of(run, site, f) + value_of(run + 1, site, f), value_of(run + 2, site, f), value_of(run + 3, site, f));
  for (; l < end && l->kind != DIRECT; l += 2) {
    const Location *base = l, *derived = l + 1;
    if (derived == end) fail("unpaired location at %#lx", f->pc);
    if (derived->kind >= CONSTANT) continue;
    word *slots = (word *)address_of(derived, f);
    for (int lane = 0; lane < derived->size / 8; lane++) {
      word from = base->size > 8 ? ((word *)address_of(base, f))[lane] : value_of(base, site, f);
      visit_derived(from, slots + lane, "stack map base");
    }
  }
  for (; l < end; l++) visit_slot(address_of(l, f), "gc-live alloca");
}

static _Unwind_Reason_Code unwind_step(struct _Unwind_Context *context, void *previous) {
  Frame *callee = previous;
  Frame f = {_Unwind_GetIP(context), _Unwind_GetCFA(context), _Unwind_GetGR(context, RBP), _Unwind_GetGR(context, RBX)};
  const Site *site = site_at(callee->pc);
  if (site && !lax_frames && site->frame_size != DYNAMIC_SIZE && callee->sp + site->frame_size + 8 != f.sp)
    fail("wrong frame size at %#lx: recorded %lu, actual %lu", callee->pc, site->frame_size, f.sp - callee->sp - 8);
  if ((site = site_at(f.pc))) visit_frame(site, &f);
  *callee = f;
  return _URC_NO_REASON;
}

/* Unwind tables cross foreign and dynamic frames and check the recorded frame
 * sizes. From the first function without tables, the recorded sizes take over. */
static void visit_machine_stack(void) {
  Frame f = {0};
  if (sites.len) _Unwind_Backtrace(unwind_step, &f);
  for (const Site *site = site_at(f.pc); site;) {
    if (site->frame_size == DYNAMIC_SIZE && !f.rbp) fail("cannot leave the dynamic frame at %#lx: add uwtable", f.pc);
    word *return_slot = (word *)(site->frame_size == DYNAMIC_SIZE ? f.rbp + 8 : f.sp + site->frame_size);
    f = (Frame){.pc = *return_slot, .sp = (word)(return_slot + 1)};
    if ((site = site_at(f.pc))) visit_frame(site, &f);
  }
}

/* ---- Barrier audit. Each field remembers what each barrier last saw in it. ---- */

static Audit *audit_of(word *slot, const char *hook) {
  Object *o = object_around((word)slot);
  if (!o || (word)slot % 8 || (word)slot >= o->start + 8 * o->nptrs)
    fail("%s: slot %p is not a pointer field of a current object", hook, (void *)slot);
  return &o->audit[slot - (word *)o->start];
}

static bool is_exempt(word *slot) { return allow_elision && object_around((word)slot)->fresh; }

static void settle_pre(Audit *a, word *slot) {
  if (audit_pre && !is_exempt(slot) && *slot != a->pre_seen && !a->announced) fail("field %p changed without rt_pre_write", (void *)slot);
  a->pre_seen = *slot;
  a->announced = false;
}

static void audit_heap(void) {
  for (Object *o = heap.objects.at; o < heap.objects.at + heap.objects.len; o++)
    for (size_t i = 0; o->audit && i < o->nptrs; i++) {
      word *slot = (word *)o->start + i;
      settle_pre(&o->audit[i], slot);
      if (is_exempt(slot) || (allow_elision && !*slot)) continue;
      if (audit_post && *slot != o->audit[i].post_seen) fail("field %p changed without rt_post_write", (void *)slot);
    }
}

void rt_pre_write(word *slot) {
  pre_writes++;
  if (!audit_pre && !audit_post) return;
  Audit *a = audit_of(slot, "rt_pre_write");
  settle_pre(a, slot);
  a->announced = true;
}

/* An unchanged field accepts any value, so a failed cmpxchg may call this too. */
void rt_post_write(word object, word *slot, word value) {
  post_writes++;
  if (!audit_pre && !audit_post) return;
  Audit *a = audit_of(slot, "rt_post_write");
  if (object_around((word)slot)->start != object) fail("rt_post_write: %#lx is not the base of %p", object, (void *)slot);
  if (!allow_elision && *slot != a->post_seen && *slot != value) fail("rt_post_write: %#lx is not the stored value", value);
  settle_pre(a, slot);
  a->post_seen = *slot;
}

/* A barrier for a whole object, which is then as exempt as a new one. */
void rt_remember(word object) {
  post_writes++;
  if (!is_immortal(object)) object_at(object, "rt_remember argument")->fresh = true;
}

word rt_read(word loaded) {
  reads++;
  if (!is_immortal(loaded)) object_at(loaded, "rt_read argument");
  return loaded;
}

/* ---- Collection and the remaining entry points. ---- */

/* Dirties the unused stack, so a root that was never initialized is not null by luck. */
static __attribute__((noinline)) void poison_stack(void) {
  __asm__ volatile("" : : "r"(memset(__builtin_alloca(8192), 0xAB, 8192)) : "memory");
}

extern int __real_main(int, char **) __attribute__((weak)); /* with -Wl,--wrap=main */
int __wrap_main(int argc, char **argv) { poison_stack(); return __real_main(argc, argv); }

/* Without moving: spoils each object that was not reached, and forgets it. */
static void sweep(void) {
  survivors = 0;
  for (Object *o = heap.objects.at; o < heap.objects.at + heap.objects.len; o++) {
    if (o->moved_to) heap.objects.at[survivors++] = (Object){o->start, 0, o->nptrs, o->size, o->audit};
    else memset((void *)o->start, 0xDB, o->size), free(o->audit);
  }
  heap.objects.len = survivors;
}

static __attribute__((noinline)) void collect(void) {
  audit_heap();
  next_heap.start = next_heap.top = next_heap.end = heap.end;
  next_heap.objects.len = updates.len = 0;

  visit_machine_stack();
  visit_shadow_stack();
  for (size_t i = 0; i < globals.len; i++) visit_slot((word)globals.at[i], "global root");
  for (const Run *run = added.at; run < added.at + added.len; run++)
    for (size_t i = 0; i < run->count; i++) visit_slot(run->address + i * run->stride, "added root");
  for (const Run *run = __start_tenure_globals; run < __stop_tenure_globals; run++)
    for (size_t i = 0; i < run->count; i++) visit_slot(run->address + i * run->stride, "listed global");
  for (Update *u = updates.at; u < updates.at + updates.len; u++) *u->slot = u->value;
  for (Update *u = updates.at; u < updates.at + updates.len; u++)
    if (*u->slot != u->value) fail("slot %p is reported with two different bases", (void *)u->slot);

  for (size_t n = 0; n < next_heap.objects.len; n++) {
    Object o = next_heap.objects.at[n];
    word *fields = (word *)o.start;
    for (size_t i = 0; i < o.nptrs; i++) {
      fields[i] = forward(fields[i], "heap field");
      if (o.audit) o.audit[i] = (Audit){fields[i], fields[i], false};
    }
  }

  collections++;
  if (stay) return sweep();
  Space old = heap;
  heap = next_heap;
  next_heap = old;
  for (size_t n = 0; n < old.objects.len; n++) free(old.objects.at[n].audit);
  if (old.end > old.start && mmap((void *)old.start, old.end - old.start, PROT_NONE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) == MAP_FAILED)
    fail("cannot revoke the old space");
  survivors = heap.objects.len;
}

void rt_collect(void) { if (every) collect(), poison_stack(); }
static void tick(void) { if (every && ++ticks % every == 0) rt_collect(); }

word rt_alloc(size_t nptrs, size_t nbytes) {
  if ((nptrs | nbytes) >> 32) fail("rt_alloc(%zu, %zu) is too large", nptrs, nbytes);
  tick();
  return place(&heap, nptrs, 8 * nptrs + nbytes);
}

word rt_alloc_dirty(size_t nptrs, size_t nbytes) {
  size_t size = 8 * nptrs + nbytes;
  return (word)memset((void *)place(&heap, nptrs, size), 0xDB, size);
}

void rt_poll(void) { polls++; tick(); }
void rt_print(int64_t n) { printf("%ld\n", n); }
void rt_add_root(word *slot) { PUSH(globals, slot); }
void rt_add_roots(word first, size_t count, size_t stride) { PUSH(added, first, count, stride); }

void rt_remove_roots(word first) {
  size_t i = 0;
  while (i < added.len && added.at[i].address != first) i++;
  if (i == added.len) fail("rt_remove_roots: %#lx was not added", first);
  added.at[i] = added.at[--added.len];
}

int64_t rt_added_runs(void) { return added.len; }
int64_t rt_collections(void) { return collections; }
int64_t rt_live_objects(void) { return survivors; }
int64_t rt_reads(void) { return reads; }

static void on_fault(int number, siginfo_t *info, void *context) {
  word p = (word)info->si_addr, pc = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
  if (in_arena(p) && p < heap.start) fail("stale pointer %#lx used at %#lx after %ld collections", p, pc, collections);
  fail("%s: address %#lx at %#lx", strsignal(number), p, pc);
}

static const char *option(const char *name, const char *otherwise) {
  const char *value = getenv(name);
  return value && *value ? value : otherwise;
}

static void finish(void) {
  audit_heap();
  if (strcmp(option("JUDGE_STATS", "0"), "0"))
    fprintf(stderr, "collections=%ld polls=%ld reads=%ld pre_writes=%ld post_writes=%ld\n",
            collections, polls, reads, pre_writes, post_writes);
}

static __attribute__((constructor)) void start(void) {
  char *rest;
  every = strtol(option("JUDGE_EVERY", "1"), &rest, 10);
  if (*rest || every < 0) fail("JUDGE_EVERY must be a number, 0 or more");
  const char *audit = option("JUDGE_AUDIT", "0");
  audit_pre = !strcmp(audit, "1") || !strcmp(audit, "pre");
  audit_post = !strcmp(audit, "1") || !strcmp(audit, "post");
  if (!audit_pre && !audit_post && strcmp(audit, "0")) fail("JUDGE_AUDIT must be 0, 1, pre or post");
  allow_elision = strcmp(option("JUDGE_ELISION", "0"), "0");
  stay = strcmp(option("JUDGE_STAY", "0"), "0");
  lax_frames = strcmp(option("JUDGE_LAX_FRAMES", "0"), "0");

  void *reserved = mmap(NULL, ARENA_SIZE + CHUNK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (reserved == MAP_FAILED) fail("cannot reserve the arena");
  heap.start = heap.top = heap.end = arena = ROUND_UP((word)reserved, CHUNK);
  load_stack_maps();

  static char signal_stack[1 << 16];
  sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  sigaction(SIGSEGV, &action, NULL);
  sigaction(SIGBUS, &action, NULL);
  atexit(finish);
}
