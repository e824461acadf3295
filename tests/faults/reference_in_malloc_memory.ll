; Keeps a reference in memory from malloc, and reads through it after a collection.
; unregistered-memory: statepoint slots shadow polled barriers
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

declare noalias ptr @malloc(i64) "gc-leaf-function"
declare void @free(ptr) "gc-leaf-function"

define ptr addrspace(1) @box(i64 %n) noinline gc "statepoint-example" {
entry:
  %box = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 %n, ptr addrspace(1) %box
  ret ptr addrspace(1) %box
}

define i32 @main() gc "statepoint-example" {
entry:
  %cell = call ptr @malloc(i64 8)
  %object = call ptr addrspace(1) @box(i64 42)
  store ptr addrspace(1) %object, ptr %cell
  call void @rt_collect()
  %again = load ptr addrspace(1), ptr %cell
  %n = load i64, ptr addrspace(1) %again
  call void @rt_print(i64 %n)
  call void @free(ptr %cell)
  ret i32 0
}
