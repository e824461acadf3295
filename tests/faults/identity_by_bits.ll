; Compares the bits of one object, taken before and after a collection.
; runs: statepoint slots shadow
declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_print(i64)
declare void @rt_collect()
define ptr addrspace(1) @id(ptr addrspace(1) %v) noinline gc "statepoint-example" {
  call void @rt_collect()
  ret ptr addrspace(1) %v
}
define i32 @main() gc "statepoint-example" {
  %a = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  %x = ptrtoint ptr addrspace(1) %a to i64
  %b = call ptr addrspace(1) @id(ptr addrspace(1) %a)
  %y = ptrtoint ptr addrspace(1) %b to i64
  %same = icmp eq i64 %x, %y
  %n = zext i1 %same to i64
  call void @rt_print(i64 %n)
  ret i32 0
}
