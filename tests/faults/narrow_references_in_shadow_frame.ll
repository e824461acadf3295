; Holds two 32-bit references to static objects across a collection, in a shadow frame.
; cannot-lower: statepoint
; gc: narrow
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

@one = global i64 1
@two = global i64 2

define ptr addrspace(271) @handle(ptr %object) noinline gc "statepoint-example" {
entry:
  %narrow = addrspacecast ptr %object to ptr addrspace(271)
  ret ptr addrspace(271) %narrow
}

define i32 @main() gc "statepoint-example" {
entry:
  %a = call ptr addrspace(271) @handle(ptr @one)
  %b = call ptr addrspace(271) @handle(ptr @two)
  call void @rt_collect()
  %x = load i64, ptr addrspace(271) %a
  call void @rt_print(i64 %x)
  %y = load i64, ptr addrspace(271) %b
  call void @rt_print(i64 %y)
  ret i32 0
}
