; Holds an object in address space 3 across a collection, under a strategy whose references are in address space 1.
; unlisted-space: statepoint slots shadow polled barriers
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

declare ptr addrspace(3) @rt_alloc(i64, i64)

define i32 @main() gc "statepoint-example" {
entry:
  %object = call ptr addrspace(3) @rt_alloc(i64 0, i64 8)
  store i64 42, ptr addrspace(3) %object
  call void @rt_collect()
  %n = load i64, ptr addrspace(3) %object
  call void @rt_print(i64 %n)
  ret i32 0
}
