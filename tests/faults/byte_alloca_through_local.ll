; Keeps a reference in untyped stack memory that it reaches through a local variable, as clang -O0 does for alloca(n).
; runs: statepoint slots shadow
target datalayout = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

define i32 @main() gc "statepoint-example" {
  %v = alloca ptr
  %bytes = alloca i8, i64 8, align 16
  store ptr %bytes, ptr %v
  %box = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 7, ptr addrspace(1) %box
  %v1 = load ptr, ptr %v
  store ptr addrspace(1) %box, ptr %v1
  call void @rt_collect()
  %v2 = load ptr, ptr %v
  %again = load ptr addrspace(1), ptr %v2
  %value = load i64, ptr addrspace(1) %again
  call void @rt_print(i64 %value)
  ret i32 0
}
