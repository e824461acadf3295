; FILE a.ll
@v = external global i32
@use = global ptr @v
; FILE b.ll
@v = global i32 1
; FILE c.ll
@v = global i32 2 ; ERROR `@v` is defined in both b.ll and c.ll
