// Code whose shadow chain is thread-local defines `tenure_root_chain` itself. This is an archive member
// of its own, so that the linker takes it only for other code: it refuses a variable of both kinds.

// A program has none if it has no shadow frames, or only those of a JIT.
extern void *llvm_gc_root_chain __attribute__((weak));
// If the library comes before thread-local code, lld takes this too, and objects only to a symbol with a type.
__asm__(".type llvm_gc_root_chain, %object");

void **tenure_root_chain(void) {
  static void *own;
  return &llvm_gc_root_chain ? &llvm_gc_root_chain : &own;
}
