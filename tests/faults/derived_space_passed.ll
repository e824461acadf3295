; A callee reads through a parameter of a derived space after a collection, so its caller must keep the object.
; runs: lent-derived
; cannot-lower: derived

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

define ptr addrspace(1) @box(i64 %number) gc "statepoint-example" {
  %box = call ptr addrspace(1) @rt_alloc(i64 0, i64 16)
  %field = getelementptr i8, ptr addrspace(1) %box, i64 8
  store i64 %number, ptr addrspace(1) %field
  ret ptr addrspace(1) %box
}

define void @show(ptr addrspace(2) %field) gc "statepoint-example" {
  call void @rt_collect()
  %number = load i64, ptr addrspace(2) %field
  call void @rt_print(i64 %number)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %box = call ptr addrspace(1) @box(i64 7)
  %cast = addrspacecast ptr addrspace(1) %box to ptr addrspace(2)
  %field = getelementptr i8, ptr addrspace(2) %cast, i64 8
  call void @show(ptr addrspace(2) %field)
  ret i32 0
}
