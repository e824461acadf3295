; A guaranteed tail call passes more on the stack than its caller was given, which moves the frames
; beneath. The function that makes it has a root of its own.
target datalayout = "ni:1"

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_print(i64) "gc-leaf-function"

define tailcc i64 @narrow(ptr addrspace(1) %box) noinline gc "statepoint-example" {
  call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  %n = load i64, ptr addrspace(1) %box
  %sum = tail call tailcc i64 @wide(i64 900, i64 900, i64 900, i64 900, i64 900, i64 900, i64 900, i64 900, i64 900, i64 900, i64 900, i64 900, i64 %n)
  ret i64 %sum
}

define tailcc i64 @wide(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, i64 %h, i64 %i, i64 %j, i64 %k, i64 %l, i64 %n) noinline gc "statepoint-example" {
  call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  %sum = add i64 %l, %n
  ret i64 %sum
}

define i32 @main() gc "statepoint-example" {
  %box = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 7, ptr addrspace(1) %box
  %sum = call tailcc i64 @narrow(ptr addrspace(1) %box)
  call void @rt_print(i64 %sum)
  %n = load i64, ptr addrspace(1) %box
  call void @rt_print(i64 %n)
  ret i32 0
}
