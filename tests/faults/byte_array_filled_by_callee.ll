; A byte-typed stack record that only callees write and read, with typed accesses; its owner collects in between.
; runs: statepoint slots shadow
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

define void @fill(ptr sret([16 x i8]) %out) noinline gc "statepoint-example" {
  %p = call ptr addrspace(1) @box(i64 7)
  store ptr addrspace(1) %p, ptr %out
  %length = getelementptr i8, ptr %out, i64 8
  store i64 1, ptr %length
  ret void
}

define void @consume(ptr %record) noinline gc "statepoint-example" {
  %p = load ptr addrspace(1), ptr %record
  call void @show(ptr addrspace(1) %p)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %record = alloca [16 x i8], align 8
  call void @fill(ptr sret([16 x i8]) %record)
  call void @rt_collect()
  call void @consume(ptr %record)
  ret i32 0
}
