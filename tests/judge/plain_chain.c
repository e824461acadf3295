/* Linked with programs that have no thread-local shadow chain. The others define both of these. */
void *llvm_gc_root_chain;

void **tenure_root_chain(void) { return &llvm_gc_root_chain; }
