; Holds an object across a call of math_square, which its own strategy lists as a leaf and which belongs to a second strategy that polls.
; leaf-may-collect: statepoint
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_print(i64) "gc-leaf-function"

define i64 @math_square(i64 %n) noinline gc "library" {
entry:
  br label %polled
polled:
  %square = mul i64 %n, %n
  %again = icmp eq i64 %square, 2
  br i1 %again, label %polled, label %done
done:
  ret i64 %square
}

define i32 @main() gc "application" {
entry:
  %object = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 42, ptr addrspace(1) %object
  %square = call i64 @math_square(i64 7)
  call void @rt_print(i64 %square)
  %n = load i64, ptr addrspace(1) %object
  call void @rt_print(i64 %n)
  ret i32 0
}
