; A reference that llc folds to a constant is live into a token landing pad: a tagged integer from llvm.smax of constants.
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

@_ZTIl = external constant ptr
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception(i64) "gc-leaf-function"
declare void @__cxa_throw(ptr, ptr, ptr) noreturn "gc-leaf-function"

define void @fail() noinline gc "statepoint-example" {
  call void @rt_collect()
  %exception = call ptr @__cxa_allocate_exception(i64 8)
  call void @__cxa_throw(ptr %exception, ptr @_ZTIl, ptr null)
  unreachable
}

define void @attempt(ptr addrspace(1) %p, i64 %n) noinline gc "statepoint-example" personality ptr @__gxx_personality_v0 {
entry:
  %low = call i64 @llvm.smax.i64(i64 5, i64 9)
  %value = inttoptr i64 %low to ptr addrspace(1)
  invoke void @fail() to label %ok unwind label %pad
ok:
  ret void
pad:
  %caught = landingpad token catch ptr null
  %bits = ptrtoint ptr addrspace(1) %value to i64
  call void @rt_print(i64 %bits)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %p = call ptr addrspace(1) @box(i64 1)
  call void @attempt(ptr addrspace(1) %p, i64 3)
  ret i32 0
}
