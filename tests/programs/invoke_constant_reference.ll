; A sentinel that llc folds to a constant is live into a token pad, where llc would not restore it.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

@_ZTIl = external constant ptr
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception(i64) "gc-leaf-function"
declare void @__cxa_throw(ptr, ptr, ptr) noreturn "gc-leaf-function"
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

define void @fail() noinline gc "statepoint-example" {
entry:
  call void @rt_collect()
  %exception = call ptr @__cxa_allocate_exception(i64 8)
  call void @__cxa_throw(ptr %exception, ptr @_ZTIl, ptr null)
  unreachable
}

define i32 @main() gc "statepoint-example" personality ptr @__gxx_personality_v0 {
entry:
  %tagged = or i64 6, 1
  %three = inttoptr i64 %tagged to ptr addrspace(1)
  invoke void @fail() to label %returned unwind label %caught
returned:
  ret i32 1
caught:
  %pad = landingpad token catch ptr null
  %bits = ptrtoint ptr addrspace(1) %three to i64
  call void @rt_print(i64 %bits)
  ret i32 0
}
