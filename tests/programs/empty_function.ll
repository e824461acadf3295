; A function without instructions has the address of the next, which is on the stack at a collection.
target datalayout = "ni:1"

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_print(i64) "gc-leaf-function"

define i64 @keep(i64 %n) noinline gc "statepoint-example" {
  %box = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 %n, ptr addrspace(1) %box
  call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  %kept = load i64, ptr addrspace(1) %box
  ret i64 %kept
}

define void @abstract() {
  unreachable
}

define i32 @main() gc "statepoint-example" {
  %box = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 1, ptr addrspace(1) %box
  %two = call i64 @keep(i64 2)
  %one = load i64, ptr addrspace(1) %box
  call void @rt_print(i64 %one)
  call void @rt_print(i64 %two)
  ret i32 0
}
