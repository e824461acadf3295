; Returns the address of an array element, at a variable index, and reads it after a collection.
; interior-pointer: statepoint slots shadow polled barriers
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

define ptr addrspace(1) @element(ptr addrspace(1) %array, i64 %index) noinline gc "statepoint-example" {
entry:
  %element = getelementptr i64, ptr addrspace(1) %array, i64 %index
  ret ptr addrspace(1) %element
}

define i32 @main() gc "statepoint-example" {
entry:
  %array = call ptr addrspace(1) @rt_alloc(i64 0, i64 32)
  %element = call ptr addrspace(1) @element(ptr addrspace(1) %array, i64 3)
  store i64 5, ptr addrspace(1) %element
  call void @rt_collect()
  %n = load i64, ptr addrspace(1) %element
  call void @rt_print(i64 %n)
  ret i32 0
}
