; Copies the first two fields of an object, one a reference, to a [2 x i64] on the stack, and from there into a newly allocated object.
; untyped-copy: statepoint slots shadow polled barriers
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_print(i64) "gc-leaf-function"

declare void @llvm.memcpy.p0.p1.i64(ptr, ptr addrspace(1), i64, i1)
declare void @llvm.memcpy.p1.p0.i64(ptr addrspace(1), ptr, i64, i1)

define ptr addrspace(1) @box(i64 %n) noinline gc "statepoint-example" {
entry:
  %box = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 %n, ptr addrspace(1) %box
  ret ptr addrspace(1) %box
}

define i32 @main() gc "statepoint-example" {
entry:
  %words = alloca [2 x i64]
  %from = call ptr addrspace(1) @rt_alloc(i64 1, i64 24)
  %item = call ptr addrspace(1) @box(i64 42)
  store ptr addrspace(1) %item, ptr addrspace(1) %from
  call void @llvm.memcpy.p0.p1.i64(ptr %words, ptr addrspace(1) %from, i64 16, i1 false)
  %to = call ptr addrspace(1) @rt_alloc(i64 1, i64 8)
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %to, ptr %words, i64 16, i1 false)
  %copied = load ptr addrspace(1), ptr addrspace(1) %to
  %n = load i64, ptr addrspace(1) %copied
  call void @rt_print(i64 %n)
  ret i32 0
}
