; Stores the address of an array element, at a variable index, in a slice object, and reads through it after a collection.
; interior-pointer: statepoint slots shadow polled barriers
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

define ptr addrspace(1) @slice(ptr addrspace(1) %array, i64 %from) noinline gc "statepoint-example" {
entry:
  %slice = call ptr addrspace(1) @rt_alloc(i64 1, i64 0)
  %start = getelementptr i64, ptr addrspace(1) %array, i64 %from
  store ptr addrspace(1) %start, ptr addrspace(1) %slice
  ret ptr addrspace(1) %slice
}

define i32 @main() gc "statepoint-example" {
entry:
  %array = call ptr addrspace(1) @rt_alloc(i64 0, i64 32)
  %second = getelementptr i64, ptr addrspace(1) %array, i64 1
  store i64 5, ptr addrspace(1) %second
  %slice = call ptr addrspace(1) @slice(ptr addrspace(1) %array, i64 1)
  call void @rt_collect()
  %start = load ptr addrspace(1), ptr addrspace(1) %slice
  %n = load i64, ptr addrspace(1) %start
  call void @rt_print(i64 %n)
  ret i32 0
}
