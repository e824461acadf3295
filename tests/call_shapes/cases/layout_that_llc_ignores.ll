; Declares 32-bit pointers in the managed space. llc uses the layout of its target instead.
target datalayout = "e-p1:32:32-ni:1"
declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"
define void @keep(ptr %p) noinline "gc-leaf-function" { call void asm sideeffect "", "r"(ptr %p) ret void }
define i32 @main() gc "statepoint-example" {
  %s = alloca { i32, ptr addrspace(1) }
  call void @keep(ptr %s)
  %o = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 42, ptr addrspace(1) %o
  %f = getelementptr { i32, ptr addrspace(1) }, ptr %s, i32 0, i32 1
  store ptr addrspace(1) %o, ptr %f
  call void @rt_collect()
  %p = load ptr addrspace(1), ptr %f
  %x = load i64, ptr addrspace(1) %p
  call void @rt_print(i64 %x)
  ret i32 0
}
