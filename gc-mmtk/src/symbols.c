// What stable Rust cannot declare: exported thread-local variables and a weak reference.
#include <stdint.h>

// A thread has one of the two, from its first allocation on. The other is empty, and leads to the slow path.
static uintptr_t no_buffer[2];
_Thread_local void *tenure_mmtk_buffer = no_buffer, *tenure_mmtk_young_buffer = no_buffer;

void tenure_mmtk_set_buffers(void *zeroed, void *young) {
  tenure_mmtk_buffer = zeroed ? zeroed : no_buffer;
  tenure_mmtk_young_buffer = young ? young : no_buffer;
}

_Thread_local void *llvm_gc_root_chain;
void **tenure_mmtk_chain(void) { return &llvm_gc_root_chain; }

// Code that was lowered with the write barrier defines this.
extern uintptr_t tenure_mmtk_log_bits __attribute__((weak));
uintptr_t *tenure_mmtk_barrier_variable(void) { return &tenure_mmtk_log_bits; }
