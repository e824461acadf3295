; Selects one of two stack objects, casts it to the managed space, and reads it after a collection.
; runs: statepoint slots shadow polled barriers
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

define i64 @pick(i1 %first) noinline gc "statepoint-example" {
entry:
  %a = alloca i64
  %b = alloca i64
  store i64 1, ptr %a
  store i64 2, ptr %b
  %chosen = select i1 %first, ptr %a, ptr %b
  %object = addrspacecast ptr %chosen to ptr addrspace(1)
  call void @rt_collect()
  %n = load i64, ptr addrspace(1) %object
  ret i64 %n
}

define i32 @main() gc "statepoint-example" {
entry:
  %x = call i64 @pick(i1 true)
  call void @rt_print(i64 %x)
  %y = call i64 @pick(i1 false)
  call void @rt_print(i64 %y)
  ret i32 0
}
