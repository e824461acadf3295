//! Garbage-collector strategies for LLVM IR.
