; Results whose floating-point members may or may not fit registers.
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

%Mixed = type { double, double, double, double, double, ptr addrspace(1) }

define %Mixed @measure(double %x) noinline gc "statepoint-example" {
  %object = call ptr addrspace(1) @pair(i64 5)
  %partial = insertvalue %Mixed zeroinitializer, double %x, 4
  %whole = insertvalue %Mixed %partial, ptr addrspace(1) %object, 5
  ret %Mixed %whole
}

define { double, double, double } @triple(double %x) noinline gc "statepoint-example" {
  call void @rt_collect()
  %triple = insertvalue { double, double, double } zeroinitializer, double %x, 2
  ret { double, double, double } %triple
}

define i32 @main() gc "statepoint-example" {
  %mixed = call %Mixed @measure(double 9.0)
  %triple = call { double, double, double } @triple(double 40.0)
  %object = extractvalue %Mixed %mixed, 5
  %n1 = load i64, ptr addrspace(1) %object
  call void @rt_print(i64 %n1)
  %x = extractvalue %Mixed %mixed, 4
  %whole.x = fptosi double %x to i64
  call void @rt_print(i64 %whole.x)
  %y = extractvalue { double, double, double } %triple, 2
  %whole.y = fptosi double %y to i64
  call void @rt_print(i64 %whole.y)
  ret i32 0
}
