; A tail call under tailcc passes more arguments on the stack than its caller received.
declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"
define tailcc i64 @big(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, i64 %h, i64 %i, i64 %j) noinline gc "statepoint-example" {
  call void @rt_print(i64 0)
  ret i64 %j
}
define tailcc i64 @small(i64 %a) noinline gc "statepoint-example" {
  %r = tail call tailcc i64 @big(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 %a)
  ret i64 %r
}
define i32 @main() gc "statepoint-example" {
  %o = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 40, ptr addrspace(1) %o
  %r = call tailcc i64 @small(i64 2)
  %v = load i64, ptr addrspace(1) %o
  %s = add i64 %v, %r
  call void @rt_print(i64 %s)
  ret i32 0
}
