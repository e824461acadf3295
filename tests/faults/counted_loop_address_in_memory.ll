; Keeps an address in a field of a stack struct over a loop of 100 trips without calls, and reads through it afterwards.
; hidden-reference: polled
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
  %state = alloca { i64, i64 }
  %object = call ptr addrspace(1) @box(i64 42)
  %bits = ptrtoint ptr addrspace(1) %object to i64
  %saved = getelementptr { i64, i64 }, ptr %state, i32 0, i32 1
  store i64 %bits, ptr %saved
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  store i64 %i, ptr %state
  %i.next = add i64 %i, 1
  %more = icmp ult i64 %i.next, 100
  br i1 %more, label %loop, label %done
done:
  %loaded = load i64, ptr %saved
  %again = inttoptr i64 %loaded to ptr addrspace(1)
  %n = load i64, ptr addrspace(1) %again
  call void @rt_print(i64 %n)
  ret i32 0
}
