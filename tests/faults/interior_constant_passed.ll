; Passes the address of an object's second field to a function that collects and then reads it.
; interior-pointer: statepoint polled barriers
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

define i64 @read_later(ptr addrspace(1) %field) noinline gc "statepoint-example" {
entry:
  call void @rt_collect()
  %n = load i64, ptr addrspace(1) %field
  ret i64 %n
}

define i32 @main() gc "statepoint-example" {
entry:
  %pair = call ptr addrspace(1) @rt_alloc(i64 0, i64 16)
  %second = getelementptr i8, ptr addrspace(1) %pair, i64 8
  store i64 5, ptr addrspace(1) %second
  %n = call i64 @read_later(ptr addrspace(1) %second)
  call void @rt_print(i64 %n)
  ret i32 0
}
