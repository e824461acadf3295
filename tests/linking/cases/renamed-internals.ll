; FILE a.ll
@v = internal global i32 1
@w = global i32 1
@0 = private constant i32 1
@a = global [2 x ptr] [ptr @v, ptr @0]
; FILE b.ll
@v = global i32 2
@w = internal global i32 2
@0 = private constant i32 2
@b = global [3 x ptr] [ptr @v, ptr @w, ptr @0]
; HAS @v.1 = internal global i32 1
; HAS @w.2 = internal global i32 2
; HAS [ptr @v.1, ptr @0]
; HAS [ptr @v, ptr @w.2, ptr @1]
