; Stores a reference in a field, loads that field as an i64, and after an allocation stores the i64 in a field that it reads as a reference.
; hidden-reference: statepoint slots shadow polled barriers
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_print(i64) "gc-leaf-function"

define ptr addrspace(1) @box(i64 %n) noinline gc "statepoint-example" {
entry:
  %box = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 %n, ptr addrspace(1) %box
  ret ptr addrspace(1) %box
}

define i32 @main() gc "statepoint-example" {
entry:
  %from = call ptr addrspace(1) @rt_alloc(i64 1, i64 0)
  %item = call ptr addrspace(1) @box(i64 42)
  store ptr addrspace(1) %item, ptr addrspace(1) %from
  %word = load i64, ptr addrspace(1) %from
  %to = call ptr addrspace(1) @rt_alloc(i64 1, i64 0)
  store i64 %word, ptr addrspace(1) %to
  %copied = load ptr addrspace(1), ptr addrspace(1) %to
  %n = load i64, ptr addrspace(1) %copied
  call void @rt_print(i64 %n)
  ret i32 0
}
