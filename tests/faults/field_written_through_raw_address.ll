; A reference is stored in an object through a cast of the field's address to address space 0, with no safepoint between. It needs its barriers, or an error.
; runs: barriers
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

define void @set(ptr addrspace(1) %object, ptr addrspace(1) %value) noinline gc "statepoint-example" {
  %field = getelementptr i8, ptr addrspace(1) %object, i64 8
  %raw = addrspacecast ptr addrspace(1) %field to ptr
  store ptr addrspace(1) %value, ptr %raw
  ret void
}

define i32 @main() gc "statepoint-example" {
  %object = call ptr addrspace(1) @rt_alloc(i64 2, i64 0)
  %five = call ptr addrspace(1) @box(i64 5)
  call void @set(ptr addrspace(1) %object, ptr addrspace(1) %five)
  call void @rt_collect()
  %field = getelementptr i8, ptr addrspace(1) %object, i64 8
  %p = load ptr addrspace(1), ptr addrspace(1) %field
  call void @show(ptr addrspace(1) %p)
  ret i32 0
}
