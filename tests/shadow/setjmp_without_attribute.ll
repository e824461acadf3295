; Jumps out of a function that holds an object, back to a _setjmp that is declared without returns_twice, and collects.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

@buffer = internal global [64 x i64] zeroinitializer, align 16

declare i32 @_setjmp(ptr) "gc-leaf-function"
declare void @_longjmp(ptr, i32) noreturn "gc-leaf-function"

define ptr addrspace(1) @box(i64 %n) noinline gc "statepoint-example" {
entry:
  %box = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 %n, ptr addrspace(1) %box
  ret ptr addrspace(1) %box
}

define void @fail() noinline gc "statepoint-example" {
entry:
  %object = call ptr addrspace(1) @box(i64 7)
  call void @rt_collect()
  %n = load i64, ptr addrspace(1) %object
  call void @rt_print(i64 %n)
  call void @_longjmp(ptr @buffer, i32 1)
  unreachable
}

define i32 @main() gc "statepoint-example" {
entry:
  %code = call i32 @_setjmp(ptr @buffer)
  %first = icmp eq i32 %code, 0
  br i1 %first, label %try, label %caught
try:
  call void @fail()
  ret i32 1
caught:
  %object = call ptr addrspace(1) @box(i64 1)
  call void @rt_collect()
  %n = load i64, ptr addrspace(1) %object
  call void @rt_print(i64 %n)
  ret i32 0
}
