; Vectors of references that are shorter or longer than a register.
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

define void @lanes1() noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @pair(i64 1)
  %vector = insertelement <1 x ptr addrspace(1)> poison, ptr addrspace(1) %object, i32 0
  call void @rt_collect()
  %lane = extractelement <1 x ptr addrspace(1)> %vector, i32 0
  %n1 = load i64, ptr addrspace(1) %lane
  call void @rt_print(i64 %n1)
  ret void
}

define void @lanes3() noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @pair(i64 3)
  %vector = insertelement <3 x ptr addrspace(1)> poison, ptr addrspace(1) %object, i32 2
  call void @rt_collect()
  %lane = extractelement <3 x ptr addrspace(1)> %vector, i32 2
  %n2 = load i64, ptr addrspace(1) %lane
  call void @rt_print(i64 %n2)
  ret void
}

define void @lanes8() noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @pair(i64 8)
  %vector = insertelement <8 x ptr addrspace(1)> poison, ptr addrspace(1) %object, i32 7
  call void @rt_collect()
  %lane = extractelement <8 x ptr addrspace(1)> %vector, i32 7
  %n3 = load i64, ptr addrspace(1) %lane
  call void @rt_print(i64 %n3)
  ret void
}

define i32 @main() gc "statepoint-example" {
  call void @lanes1()
  call void @lanes3()
  call void @lanes8()
  ret i32 0
}
