; Copies an object's reference field to a byte array on the stack, runs a loop of 100 trips without calls, and copies it into another object.
; untyped-copy: polled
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
  %bytes = alloca [16 x i8], align 8
  %from = call ptr addrspace(1) @rt_alloc(i64 2, i64 0)
  %to = call ptr addrspace(1) @rt_alloc(i64 2, i64 0)
  %item = call ptr addrspace(1) @box(i64 42)
  store ptr addrspace(1) %item, ptr addrspace(1) %from
  call void @llvm.memcpy.p0.p1.i64(ptr %bytes, ptr addrspace(1) %from, i64 16, i1 false)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %i.next = add i64 %i, 1
  %more = icmp ult i64 %i.next, 100
  br i1 %more, label %loop, label %done
done:
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %to, ptr %bytes, i64 16, i1 false)
  %copied = load ptr addrspace(1), ptr addrspace(1) %to
  %n = load i64, ptr addrspace(1) %copied
  call void @rt_print(i64 %n)
  ret i32 0
}
