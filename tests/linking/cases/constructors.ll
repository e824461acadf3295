; FILE a.ll
$v = comdat any
@v = linkonce_odr global i32 0, comdat
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @first, ptr @v }]
define internal void @first() comdat($v) {
  ret void
}
; FILE b.ll
$v = comdat any
@v = linkonce_odr global i32 0, comdat
@llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 2, ptr @again, ptr @v }, { i32, ptr, ptr } { i32 3, ptr @third, ptr null }]
define internal void @again() comdat($v) {
  ret void
}
define internal void @third() {
  ret void
}
; HAS appending global [2 x { i32, ptr, ptr }]
; HAS @third()
; LACKS @again
