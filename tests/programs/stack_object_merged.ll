; An object on the stack, cast into the managed space, merges with one on the heap.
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

define void @choose(i1 %local) noinline gc "statepoint-example" {
  %cell = alloca [2 x i64]
  store [2 x i64] [i64 6, i64 7], ptr %cell
  %stacked = addrspacecast ptr %cell to ptr addrspace(1)
  %heaped = call ptr addrspace(1) @pair(i64 20)
  %object = select i1 %local, ptr addrspace(1) %stacked, ptr addrspace(1) %heaped
  call void @rt_collect()
  %second = getelementptr i8, ptr addrspace(1) %object, i64 8
  %n1 = load i64, ptr addrspace(1) %second
  call void @rt_print(i64 %n1)
  ret void
}

define i32 @main() gc "statepoint-example" {
  call void @choose(i1 true)
  call void @choose(i1 false)
  ret i32 0
}
