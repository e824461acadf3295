; FILE a.ll
@target = global i32 1
@weak_name = weak alias i32, ptr @target
declare void @picked()
@use = global [2 x ptr] [ptr @picked, ptr @weak_name]
; FILE b.ll
@target = weak global i32 2
@weak_name = global i32 2
@inside = alias i8, getelementptr (i8, ptr @target, i64 1)
@picked = ifunc void (), ptr @resolver
define internal ptr @resolver() {
  ret ptr @target
}
; HAS @weak_name = global i32 2
; HAS @target.1 = internal global i32 2
; HAS ptr @target.1, i64 1)
; HAS @picked = ifunc void (), ptr @resolver
; HAS ret ptr @target
