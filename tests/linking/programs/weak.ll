; A function without a stack map replaces @hook.
define weak void @hook() noinline gc "statepoint-example" {
  call void @tenure_collect()
  ret void
}
define i32 @main() gc "statepoint-example" {
  %o = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8)
  store i64 42, ptr addrspace(1) %o
  call void @hook()
  %v = load i64, ptr addrspace(1) %o
  call void @tenure_print(i64 %v)
  ret i32 0
}
