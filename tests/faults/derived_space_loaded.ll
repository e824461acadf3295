; Nothing says which object a loaded pointer of a derived space belongs to.
; hidden-reference: derived lent-derived

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

define ptr addrspace(1) @box(i64 %number) gc "statepoint-example" {
  %box = call ptr addrspace(1) @rt_alloc(i64 0, i64 16)
  %field = getelementptr i8, ptr addrspace(1) %box, i64 8
  store i64 %number, ptr addrspace(1) %field
  ret ptr addrspace(1) %box
}

define i64 @read(ptr %cell) gc "statepoint-example" {
  %field = load ptr addrspace(2), ptr %cell
  call void @rt_collect()
  %number = load i64, ptr addrspace(2) %field
  ret i64 %number
}
