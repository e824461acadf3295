// What stable Rust cannot declare: exported thread-local variables and a weak reference.
#include <stdint.h>

// Until a thread's first allocation, its buffer is empty.
static uintptr_t no_buffer[2];
_Thread_local void *tenure_mmtk_buffer = no_buffer;
void tenure_mmtk_set_buffer(void *buffer) { tenure_mmtk_buffer = buffer ? buffer : no_buffer; }

_Thread_local void *llvm_gc_root_chain;
void **tenure_mmtk_chain(void) { return &llvm_gc_root_chain; }

// Code that was lowered with the write barrier defines this.
extern uintptr_t tenure_mmtk_log_bits __attribute__((weak));
uintptr_t *tenure_mmtk_barrier_variable(void) { return &tenure_mmtk_log_bits; }
