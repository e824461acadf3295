; Stack bytes hold references where typed accesses and copies say so.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

; Two integers, n and n + 1.
define ptr addrspace(1) @pair(i64 %n) noinline gc "statepoint-example" {
  %pair = call ptr addrspace(1) @rt_alloc(i64 0, i64 16)
  store i64 %n, ptr addrspace(1) %pair
  %second = getelementptr i8, ptr addrspace(1) %pair, i64 8
  %next = add i64 %n, 1
  store i64 %next, ptr addrspace(1) %second
  ret ptr addrspace(1) %pair
}

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define i32 @main() gc "statepoint-example" {
  %bytes = alloca [24 x i8], align 8
  %between = alloca [32 x i8], align 8
  %copy = alloca [24 x i8], align 8
  %object = call ptr addrspace(1) @pair(i64 3)
  %slot = getelementptr i8, ptr %bytes, i64 8
  store i64 77, ptr %bytes
  store ptr addrspace(1) %object, ptr %slot
  call void @rt_collect()
  %found = load ptr addrspace(1), ptr %slot
  %n1 = load i64, ptr addrspace(1) %found
  call void @rt_print(i64 %n1)
  %shifted = getelementptr i8, ptr %between, i64 8
  call void @llvm.memcpy.p0.p0.i64(ptr %shifted, ptr %bytes, i64 24, i1 false)
  call void @rt_collect()
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %shifted, i64 24, i1 false)
  %data = load i64, ptr %copy
  call void @rt_print(i64 %data)
  %copied.slot = getelementptr i8, ptr %copy, i64 8
  %copied = load ptr addrspace(1), ptr %copied.slot
  %n2 = load i64, ptr addrspace(1) %copied
  call void @rt_print(i64 %n2)
  ret i32 0
}
