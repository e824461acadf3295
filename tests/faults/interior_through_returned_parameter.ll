; Gets an interior pointer back from a leaf that returns its argument, and reads it after a collection.
; runs: statepoint slots shadow
declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"
define ptr addrspace(1) @field(ptr addrspace(1) returned %p) noinline "gc-leaf-function" gc "statepoint-example" { ret ptr addrspace(1) %p }
define i32 @main() gc "statepoint-example" {
  %o = call ptr addrspace(1) @rt_alloc(i64 0, i64 32)
  %f = getelementptr i8, ptr addrspace(1) %o, i64 16
  store i64 42, ptr addrspace(1) %f
  %p = call ptr addrspace(1) @field(ptr addrspace(1) %f)
  call void @rt_collect()
  %x = load i64, ptr addrspace(1) %p
  call void @rt_print(i64 %x)
  ret i32 0
}
