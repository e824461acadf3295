; One function saves an object's address in an integer global, and another reads through it after a collection.
; hidden-reference: statepoint slots shadow polled barriers
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

@saved = internal global i64 0

define ptr addrspace(1) @box(i64 %n) noinline gc "statepoint-example" {
entry:
  %box = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 %n, ptr addrspace(1) %box
  ret ptr addrspace(1) %box
}

define internal void @save(ptr addrspace(1) %object) noinline gc "statepoint-example" {
entry:
  %bits = ptrtoint ptr addrspace(1) %object to i64
  store i64 %bits, ptr @saved
  ret void
}

define i32 @main() gc "statepoint-example" {
entry:
  %object = call ptr addrspace(1) @box(i64 42)
  call void @save(ptr addrspace(1) %object)
  call void @rt_collect()
  %bits = load i64, ptr @saved
  %again = inttoptr i64 %bits to ptr addrspace(1)
  %n = load i64, ptr addrspace(1) %again
  call void @rt_print(i64 %n)
  ret i32 0
}
