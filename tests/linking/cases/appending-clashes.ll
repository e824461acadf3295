; FILE a.ll
@type = appending global [1 x i8] [i8 1]
@place = appending global [1 x i8] [i8 1], section "one"
@linkage = appending global [1 x i8] [i8 1]
@huge = appending global [1 x i8] [i8 1]
; FILE b.ll
@type = appending global [1 x i16] [i16 1] ; ERROR `i8` in a.ll, but has elements of type `i16`
@place = appending global [1 x i8] [i8 1] ; ERROR has no section in b.ll
@linkage = global [1 x i8] [i8 1] ; ERROR has appending linkage in a.ll
@huge = appending global [99999999999 x i8] zeroinitializer ; ERROR not written out
; UNLIKE LLVM: it would try to write them out.
