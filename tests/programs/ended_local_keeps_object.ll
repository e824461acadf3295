; Once the lifetime of an address-taken local has ended, what it held must be collectable. Prints the value, then the survivors.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

define ptr addrspace(1) @box(i64 %n) noinline gc "statepoint-example" {
  %box = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 %n, ptr addrspace(1) %box
  ret ptr addrspace(1) %box
}

define void @show(ptr addrspace(1) %p) noinline gc "statepoint-example" {
  %n = load i64, ptr addrspace(1) %p
  call void @rt_print(i64 %n)
  ret void
}

declare i64 @rt_live_objects() "gc-leaf-function"
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)

define void @inspect(ptr %local) noinline gc "statepoint-example" {
  call void @rt_collect()
  %p = load volatile ptr addrspace(1), ptr %local
  call void @show(ptr addrspace(1) %p)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %local = alloca ptr addrspace(1)
  call void @llvm.lifetime.start.p0(i64 8, ptr %local)
  %big = call ptr addrspace(1) @box(i64 4)
  store ptr addrspace(1) %big, ptr %local
  call void @inspect(ptr %local)
  call void @llvm.lifetime.end.p0(i64 8, ptr %local)
  call void @rt_collect()
  %live = call i64 @rt_live_objects()
  call void @rt_print(i64 %live)
  ret i32 0
}
