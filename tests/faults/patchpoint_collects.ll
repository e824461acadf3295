; Holds an object across a patchpoint whose target collects.
; runs: shadow
; cannot-lower: statepoint slots
declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"
declare void @llvm.experimental.patchpoint.void(i64, i32, ptr, i32, ...)
define void @work() noinline gc "statepoint-example" {
  call void @rt_collect()
  ret void
}
define i64 @get(ptr addrspace(1) %o) noinline uwtable gc "statepoint-example" {
  call void (i64, i32, ptr, i32, ...) @llvm.experimental.patchpoint.void(i64 1, i32 16, ptr @work, i32 0)
  %v = load i64, ptr addrspace(1) %o
  ret i64 %v
}
define i32 @main() gc "statepoint-example" {
  %o = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 42, ptr addrspace(1) %o
  %v = call i64 @get(ptr addrspace(1) %o)
  call void @rt_print(i64 %v)
  ret i32 0
}
