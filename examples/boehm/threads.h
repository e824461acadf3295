// A part of boehm.c: threads. The collector stops them with signals, so they need no polls.
#include <link.h>
#include <signal.h>
#include <unistd.h>

// A linker shows these if the program uses the function, which is not defined.
#define ABSENT(name) \
  __asm__(".pushsection .gnu.warning." #name "\n.asciz \"Boehm's collector cannot have fibers\"\n.popsection")
ABSENT(tenure_suspend_fiber);
ABSENT(tenure_forget_fiber);

typedef struct Slot { struct Slot *next; void *address; } Slot;

static _Thread_local Slot *own_slots;
static _Thread_local bool is_attached, is_blocking, has_registered_itself;
static pthread_key_t at_thread_end;

static int has_thread_variable(struct dl_phdr_info *object, size_t size, void *address) {
  (void)size;
  for (const ElfW(Phdr) *header = object->dlpi_phdr; header < object->dlpi_phdr + object->dlpi_phnum; header++)
    if (header->p_type == PT_TLS && (uintptr_t)address - (uintptr_t)object->dlpi_tls_data < header->p_memsz) return 1;
  return 0;
}

// After pthread_exit in `main`, the process ends with its last thread, but the collector's markers never end.
static void *exit_when_alone(void *unused) {
  (void)unused;
  for (;; usleep(10000)) {
    FILE *status = fopen("/proc/self/status", "re");
    if (!status) continue;
    char line[256], main_state = 0;
    int threads = 0;
    while (fgets(line, sizeof line, status)) sscanf(line, "State: %c", &main_state), sscanf(line, "Threads: %d", &threads);
    fclose(status);
    // The count has this thread, and what is left of the main one.
    if (main_state == 'Z' && threads == GC_get_parallel() + 2) exit(0);
  }
}

static void end_main_thread(void) {
  if (GC_get_parallel()) {
    // The new thread must take none of the program's signals.
    sigset_t all, before;
    pthread_t id;
    sigfillset(&all), pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&id, NULL, exit_when_alone, NULL)) fail("cannot start a thread");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
  }
  GC_unregister_my_thread();
}

static void end_thread(void *unused) {
  (void)unused;
  pthread_attr_t attributes;
  void *start;
  size_t size;
  if (pthread_getattr_np(pthread_self(), &attributes)) fail("cannot find the stack of a thread");
  pthread_attr_getstack(&attributes, &start, &size);
  pthread_attr_destroy(&attributes);
  for (Slot *slot; (slot = own_slots); free(slot)) {
    own_slots = slot->next;
    if ((uintptr_t)slot->address - (uintptr_t)start < size || dl_iterate_phdr(has_thread_variable, slot->address))
      tenure_remove_roots(slot->address);
  }
  if (gettid() == getpid()) end_main_thread();
  else if (has_registered_itself) GC_unregister_my_thread();
}

static void start_threads(void) {
  GC_allow_register_threads();
  if (pthread_key_create(&at_thread_end, end_thread)) fail("cannot create a thread-specific key");
  tenure_attach_thread();
}

void tenure_add_root(TenureRef *address) {
  Slot *slot = checked(malloc(sizeof *slot));
  *slot = (Slot){own_slots, address};
  own_slots = slot;
  tenure_add_roots(address, 1, 0);
}

// A thread stays known to the collector until it ends, since it holds up nothing.
bool tenure_attach_thread(void) {
  if (is_blocking) fail("under Boehm's collector, a blocking thread calls back through tenure_enter_fiber");
  if (is_attached) return false;
  struct GC_stack_base base;
  if (!GC_thread_is_registered()) {
    if (GC_get_stack_base(&base) != GC_SUCCESS) fail("cannot find the stack of a thread");
    has_registered_itself = GC_register_my_thread(&base) == GC_SUCCESS;
  }
  pthread_setspecific(at_thread_end, &at_thread_end);
  return is_attached = true;
}

void tenure_detach_thread(void) { is_attached = false; }

struct TenureThread {
  pthread_t id;
  int64_t (*body)(int64_t), value;
};

static void *run_thread(void *data) {
  TenureThread *thread = data;
  tenure_attach_thread();
  return (void *)thread->body(thread->value);
}

TenureThread *tenure_spawn(int64_t (*body)(int64_t), int64_t argument) {
  TenureThread *thread = checked(malloc(sizeof *thread));
  *thread = (TenureThread){.body = body, .value = argument};
  if (pthread_create(&thread->id, NULL, run_thread, thread)) fail("cannot start a thread");
  return thread;
}

int64_t tenure_join(TenureThread *thread) {
  void *result;
  pthread_join(thread->id, &result);
  free(thread);
  return (intptr_t)result;
}

void *tenure_blocking(void *(*body)(void *), void *data) {
  if (is_blocking || !GC_thread_is_registered()) return body(data);
  is_blocking = true;
  void *result = GC_do_blocking(body, data);
  is_blocking = false;
  return result;
}

typedef struct { void (*body)(void *), *data; } Call;

static void *make_call(void *call) {
  ((Call *)call)->body(((Call *)call)->data);
  return NULL;
}

// With no way to suspend it, the stack is a thread's own.
void tenure_enter_fiber(void (*body)(void *), void *data) {
  bool was_blocking = is_blocking;
  is_blocking = false;
  bool is_new = tenure_attach_thread();
  GC_call_with_gc_active(make_call, &(Call){body, data});
  if (is_new) tenure_detach_thread();
  is_blocking = was_blocking;
}
