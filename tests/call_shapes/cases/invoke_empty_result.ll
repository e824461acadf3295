; Uses the result of an invoke that returns an empty struct.
target datalayout = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

declare i32 @__gcc_personality_v0(...)

define {} @unit() noinline gc "statepoint-example" {
  call void @rt_collect()
  ret {} zeroinitializer
}

define {} @pass() noinline gc "statepoint-example" personality ptr @__gcc_personality_v0 {
  %r = invoke {} @unit() to label %ok unwind label %pad

ok:
  ret {} %r

pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
}

define i32 @main() gc "statepoint-example" {
  %r = call {} @pass()
  call void @rt_print(i64 7)
  ret i32 0
}
