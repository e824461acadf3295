; prints: 0
@_ZTIl = external constant ptr
declare i64 @guarded(ptr addrspace(1))
declare ptr @__cxa_allocate_exception(i64) "gc-leaf-function"
declare void @__cxa_throw(ptr, ptr, ptr) "gc-leaf-function"
declare i32 @__gxx_personality_v0(...)

define i32 @personality(...) {
  %verdict = musttail call i32 (...) @__gxx_personality_v0(...)
  ret i32 %verdict
}

define void @collect() uwtable gc "statepoint-example" {
  call void @rt_collect()
  %exception = call ptr @__cxa_allocate_exception(i64 8)
  call void @__cxa_throw(ptr %exception, ptr @_ZTIl, ptr null)
  unreachable
}

define i32 @main() uwtable gc "statepoint-example" personality ptr @__gxx_personality_v0 {
  %p = call ptr addrspace(1) @numbers()
  %r = invoke i64 @guarded(ptr addrspace(1) %p) to label %returned unwind label %caught
returned:
  ret i32 1
caught:
  %exception = landingpad { ptr, i32 } catch ptr null
  call void @show(ptr addrspace(1) %p)
  ret i32 0
}

declare ptr addrspace(1) @numbers()
declare void @show(ptr addrspace(1))
declare void @rt_collect()
