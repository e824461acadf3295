declare ptr addrspace(1) @rt_box(i64)
declare void @rt_deoptimize(ptr addrspace(1))

define ptr addrspace(1) @trace(ptr addrspace(1) %self) gc "statepoint-example" {
entry:
  %shape = load i64, ptr addrspace(1) %self
  %expected = icmp eq i64 %shape, 7
  br i1 %expected, label %fast, label %slow
fast:
  %boxed = call ptr addrspace(1) @rt_box(i64 %shape)
  %field = getelementptr i8, ptr addrspace(1) %self, i64 8
  store ptr addrspace(1) %boxed, ptr addrspace(1) %field
  ret ptr addrspace(1) %boxed
slow:
  call void @rt_deoptimize(ptr addrspace(1) %self)
  ret ptr addrspace(1) %self
}
