//! Reads and prints LLVM assembly for tenure.
