; Linked with each driver. `; prints:` gives a driver's output, and `; strategy:` its strategy.
declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

define weak void @collect() uwtable gc "statepoint-example" {
  call void @rt_collect()
  ret void
}

; An object of the three words 10, 11 and 12.
define ptr addrspace(1) @numbers() noinline uwtable gc "statepoint-example" {
  %object = call ptr addrspace(1) @rt_alloc(i64 0, i64 24)
  store [3 x i64] [i64 10, i64 11, i64 12], ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

define void @show(ptr addrspace(1) %object) noinline uwtable gc "statepoint-example" {
  %number = load i64, ptr addrspace(1) %object
  call void @rt_print(i64 %number)
  ret void
}
