// Code whose shadow chain is thread-local defines both of these itself. They are an archive member of
// their own, so that the linker takes them only for other code: it refuses a variable of both kinds.

void *llvm_gc_root_chain;

void **tenure_root_chain(void) { return &llvm_gc_root_chain; }
