; A caller that must keep its arguments alive has no frame during a guaranteed tail call.
; cannot-lower: lent

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

define ptr addrspace(1) @box(i64 %number) gc "statepoint-example" {
  %box = call ptr addrspace(1) @rt_alloc(i64 0, i64 16)
  %field = getelementptr i8, ptr addrspace(1) %box, i64 8
  store i64 %number, ptr addrspace(1) %field
  ret ptr addrspace(1) %box
}

declare void @use(ptr addrspace(1))

define void @forward(ptr addrspace(1) %object) gc "statepoint-example" {
  %field = load ptr addrspace(1), ptr addrspace(1) %object
  musttail call void @use(ptr addrspace(1) %field)
  ret void
}
