; FILE a.ll
declare void @f()
@a = global ptr @f
; FILE b.ll
declare void @f() "gc-leaf-function"
; HAS "gc-leaf-function"
; UNLIKE LLVM: it keeps the attributes of the first declaration.
