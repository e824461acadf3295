; Holds an object across a call that is marked as a leaf at the call site, as infer-leaves marks it, of a managed function that makes no calls.
; runs: polled
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_print(i64) #0

define ptr addrspace(1) @box(i64 %n) #1 gc "statepoint-example" {
entry:
  %box = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 %n, ptr addrspace(1) %box
  ret ptr addrspace(1) %box
}

define i64 @square(i64 %n) #1 gc "statepoint-example" {
entry:
  br label %polled
polled:
  %square = mul i64 %n, %n
  %again = icmp eq i64 %square, 2
  br i1 %again, label %polled, label %done
done:
  ret i64 %square
}

define i32 @main() gc "statepoint-example" {
entry:
  %object = call ptr addrspace(1) @box(i64 42)
  %square = call i64 @square(i64 7) #0
  call void @rt_print(i64 %square)
  %n = load i64, ptr addrspace(1) %object
  call void @rt_print(i64 %n)
  ret i32 0
}

attributes #0 = { "gc-leaf-function" }
attributes #1 = { noinline }
