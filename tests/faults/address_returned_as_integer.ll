; Gets an object's address as an integer from a helper, and makes it a reference again after a collection.
; hidden-reference: statepoint slots shadow polled barriers
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

define ptr addrspace(1) @box(i64 %n) noinline gc "statepoint-example" {
entry:
  %box = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 %n, ptr addrspace(1) %box
  ret ptr addrspace(1) %box
}

define internal i64 @address_of(ptr addrspace(1) %object) noinline gc "statepoint-example" {
entry:
  %bits = ptrtoint ptr addrspace(1) %object to i64
  ret i64 %bits
}

define i32 @main() gc "statepoint-example" {
entry:
  %object = call ptr addrspace(1) @box(i64 42)
  %bits = call i64 @address_of(ptr addrspace(1) %object)
  call void @rt_collect()
  %again = inttoptr i64 %bits to ptr addrspace(1)
  %n = load i64, ptr addrspace(1) %again
  call void @rt_print(i64 %n)
  ret i32 0
}
