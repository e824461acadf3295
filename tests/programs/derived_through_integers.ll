; Addresses that are computed as integers follow their object, and the intrinsics give its base and the offset.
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

declare ptr addrspace(1) @llvm.experimental.gc.get.pointer.base.p1.p1(ptr addrspace(1))
declare i64 @llvm.experimental.gc.get.pointer.offset.p1(ptr addrspace(1))

define i32 @main() gc "statepoint-example" {
  %object = call ptr addrspace(1) @pair(i64 10)
  %bits = ptrtoint ptr addrspace(1) %object to i64
  %past = add i64 %bits, 15
  %aligned = and i64 %past, -8
  %second = inttoptr i64 %aligned to ptr addrspace(1)
  %raw = addrspacecast ptr addrspace(1) %object to ptr
  %raw.second = getelementptr i8, ptr %raw, i64 8
  %again = addrspacecast ptr %raw.second to ptr addrspace(1)
  call void @rt_collect()
  %n1 = load i64, ptr addrspace(1) %second
  call void @rt_print(i64 %n1)
  %n2 = load i64, ptr addrspace(1) %again
  call void @rt_print(i64 %n2)
  %base = call ptr addrspace(1) @llvm.experimental.gc.get.pointer.base.p1.p1(ptr addrspace(1) %second)
  %offset = call i64 @llvm.experimental.gc.get.pointer.offset.p1(ptr addrspace(1) %again)
  call void @rt_collect()
  %n3 = load i64, ptr addrspace(1) %base
  call void @rt_print(i64 %n3)
  call void @rt_print(i64 %offset)
  ret i32 0
}
