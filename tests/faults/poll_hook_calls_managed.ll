; Defines a poll hook whose slow path is a managed function that calls rt_poll.
; runs: statepoint barriers
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_poll()
declare void @rt_print(i64) "gc-leaf-function"

define void @gc.safepoint_poll() {
entry:
  call void @slow_path()
  ret void
}

define void @slow_path() noinline gc "statepoint-example" {
entry:
  call void @rt_poll()
  ret void
}

define i32 @main() gc "statepoint-example" {
entry:
  %object = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 42, ptr addrspace(1) %object
  call void @rt_collect()
  %n = load i64, ptr addrspace(1) %object
  call void @rt_print(i64 %n)
  ret i32 0
}
