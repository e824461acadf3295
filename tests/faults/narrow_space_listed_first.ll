; Holds two ordinary 8-byte references across collections, under a strategy that lists a 32-bit address space before theirs.
; cannot-lower: statepoint
; gc: narrow-first
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

define ptr addrspace(1) @box(i64 %n) noinline gc "statepoint-example" {
entry:
  %box = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 %n, ptr addrspace(1) %box
  ret ptr addrspace(1) %box
}

define i32 @main() gc "statepoint-example" {
entry:
  %a = call ptr addrspace(1) @box(i64 1)
  %b = call ptr addrspace(1) @box(i64 2)
  call void @rt_collect()
  %x = load i64, ptr addrspace(1) %a
  call void @rt_print(i64 %x)
  %y = load i64, ptr addrspace(1) %b
  call void @rt_print(i64 %y)
  ret i32 0
}
