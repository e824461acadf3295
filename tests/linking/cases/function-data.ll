; FILE a.ll
declare i32 @personality(...)
define weak void @f() prefix i32 1 prologue i8 1 personality ptr @personality {
  ret void
}
; FILE b.ll
@tag = internal constant i32 2
define i32 @personality(...) {
  ret i32 0
}
define void @f() prefix ptr @tag personality ptr @personality {
  ret void
}
; HAS define void @f() prefix ptr @tag personality ptr @personality {
; HAS @tag = internal constant i32 2
