; prints: 0 1
; strategy: shadow
declare ptr addrspace(1) @chain(i64)

define ptr addrspace(1) @make() uwtable gc "statepoint-example" {
  %object = call ptr addrspace(1) @rt_alloc(i64 1, i64 0)
  ret ptr addrspace(1) %object
}

define i32 @main() uwtable gc "statepoint-example" {
  %second = call ptr addrspace(1) @chain(i64 2)
  %first = load ptr addrspace(1), ptr addrspace(1) %second
  %end = load ptr addrspace(1), ptr addrspace(1) %first
  %same = icmp eq ptr addrspace(1) %first, %second
  %shared = zext i1 %same to i64
  call void @rt_print(i64 %shared)
  %ends = icmp eq ptr addrspace(1) %end, null
  %r = zext i1 %ends to i64
  call void @rt_print(i64 %r)
  ret i32 0
}

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_print(i64) "gc-leaf-function"
