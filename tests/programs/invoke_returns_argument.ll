; A leaf that is invoked hands back its argument, which is needed after a collection.
declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"
declare i32 @__gxx_personality_v0(...)

define ptr addrspace(1) @same(ptr addrspace(1) %object) noinline gc "statepoint-example" {
  ret ptr addrspace(1) %object
}

define i32 @main() gc "statepoint-example" personality ptr @__gxx_personality_v0 {
  %object = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 42, ptr addrspace(1) %object
  %same = invoke ptr addrspace(1) @same(ptr addrspace(1) %object) to label %next unwind label %pad

next:
  call void @rt_collect()
  %value = load i64, ptr addrspace(1) %same
  call void @rt_print(i64 %value)
  ret i32 0

pad:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}
