; FILE a.ll
@v = global i32 1
define void @f() {
  ret void
}
; FILE b.ll
@v = global i32 1 ; ERROR `@v` is defined in both a.ll and b.ll
define void @f() { ; ERROR error[duplicate-definition]
  ret void
}
