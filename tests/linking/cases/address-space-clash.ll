; FILE a.ll
@v = addrspace(1) global i32 1
; FILE b.ll
@v = external global i32 ; ERROR is in address space 1 in a.ll, but is in address space 0 in b.ll
@use = global ptr @v
; UNLIKE LLVM: it casts, which would hide a reference or invent one.
