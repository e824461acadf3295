; An internal function in a comdat, as C++ initialisers are. It is linked twice.
$v = comdat any
@v = linkonce_odr global i64 0, comdat
define internal void @init() noinline comdat($v) gc "statepoint-example" {
  call void @tenure_collect()
  call void @tenure_print(i64 1)
  ret void
}
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @init, ptr @v }]
define weak i32 @main() { ret i32 0 }
