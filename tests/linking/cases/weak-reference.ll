; FILE a.ll
declare extern_weak void @f()
@a = global ptr @f
; FILE b.ll
declare void @f()
@b = global ptr @f
; HAS declare void @f()
; UNLIKE LLVM: it keeps whichever declaration comes first, and so lets a needed symbol be null.
