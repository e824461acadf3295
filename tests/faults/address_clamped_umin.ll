; Clamps an address inside an array with llvm.umin on its bits, and reads through it after a collection.
; runs: statepoint slots shadow polled barriers
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

declare i64 @llvm.umin.i64(i64, i64)

define i64 @clamped(ptr addrspace(1) %array, i64 %offset) noinline gc "statepoint-example" {
entry:
  %bits = ptrtoint ptr addrspace(1) %array to i64
  %wanted = add i64 %bits, %offset
  %last = add i64 %bits, 24
  %address = call i64 @llvm.umin.i64(i64 %wanted, i64 %last)
  %element = inttoptr i64 %address to ptr addrspace(1)
  call void @rt_collect()
  %n = load i64, ptr addrspace(1) %element
  ret i64 %n
}

define i32 @main() gc "statepoint-example" {
entry:
  %array = call ptr addrspace(1) @rt_alloc(i64 0, i64 32)
  %last = getelementptr i8, ptr addrspace(1) %array, i64 24
  store i64 44, ptr addrspace(1) %last
  %n = call i64 @clamped(ptr addrspace(1) %array, i64 800)
  call void @rt_print(i64 %n)
  ret i32 0
}
