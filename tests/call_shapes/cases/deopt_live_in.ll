; Holds stack memory across a call with "deopt-lowering"="live-in".
declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"
define void @keep(ptr %p) noinline "gc-leaf-function" { call void asm sideeffect "", "r"(ptr %p) ret void }
define i32 @main(i32 %argc) gc "statepoint-example" {
entry:
  %s = alloca ptr addrspace(1)
  call void @keep(ptr %s)
  %o = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 42, ptr addrspace(1) %o
  store ptr addrspace(1) %o, ptr %s
  %c = icmp sgt i32 %argc, 0
  br i1 %c, label %next, label %out
next:
  call void @rt_collect() "deopt-lowering"="live-in" [ "deopt"(i32 1) ]
  %p = load ptr addrspace(1), ptr %s
  %x = load i64, ptr addrspace(1) %p
  call void @rt_print(i64 %x)
  br label %out
out:
  ret i32 0
}
