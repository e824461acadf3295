; A callee without a safepoint builds a partly written triple in a local and hands it to its caller, which collects. Only the first field is ever used.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

define ptr addrspace(1) @box(i64 %n) noinline gc "statepoint-example" {
  %box = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 %n, ptr addrspace(1) %box
  ret ptr addrspace(1) %box
}

define void @show(ptr addrspace(1) %p) noinline gc "statepoint-example" {
  %n = load i64, ptr addrspace(1) %p
  call void @rt_print(i64 %n)
  ret void
}

%triple = type { ptr addrspace(1), ptr addrspace(1), ptr addrspace(1) }
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

define void @earlier_work() noinline {
  %scratch = alloca [256 x i8], align 16
  call void @llvm.memset.p0.i64(ptr %scratch, i8 90, i64 256, i1 true)
  ret void
}

define void @make(ptr sret(%triple) %out, ptr addrspace(1) %p) noinline gc "statepoint-example" {
  %half = alloca %triple
  store ptr addrspace(1) %p, ptr %half
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %half, i64 24, i1 false)
  ret void
}

define void @first(ptr %triple) noinline gc "statepoint-example" {
  call void @rt_collect()
  %p = load ptr addrspace(1), ptr %triple
  call void @show(ptr addrspace(1) %p)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %result = alloca %triple
  %one = call ptr addrspace(1) @box(i64 1)
  call void @earlier_work()
  call void @make(ptr sret(%triple) %result, ptr addrspace(1) %one)
  call void @first(ptr %result)
  ret i32 0
}
