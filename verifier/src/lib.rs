//! Checks LLVM IR for well-formedness and lost references.
