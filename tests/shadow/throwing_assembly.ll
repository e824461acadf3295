; An exception comes out of assembly, then out of an intrinsic. Each passes a shadow frame, and is
; caught in a function that has none to link again.
target triple = "x86_64-unknown-linux-gnu"

@_ZTIl = external constant ptr

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"
declare i64 @rt_live_objects() "gc-leaf-function"
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()
declare void @llvm.coro.resume(ptr)

@coroutine = internal constant { ptr, ptr } { ptr @throw, ptr null }

define fastcc void @throw(ptr %unused) noinline uwtable {
  %exception = call ptr @__cxa_allocate_exception(i64 8)
  call void @__cxa_throw(ptr %exception, ptr @_ZTIl, ptr null)
  unreachable
}

define void @from_assembly() noinline uwtable gc "shadow" {
  %object = call ptr addrspace(1) @rt_alloc(i64 0, i64 8) nounwind
  call void @rt_collect() nounwind
  call void asm sideeffect unwind "call throw", "~{memory}"()
  store i64 1, ptr addrspace(1) %object
  ret void
}

define void @from_intrinsic() noinline uwtable gc "shadow" {
  %object = call ptr addrspace(1) @rt_alloc(i64 0, i64 8) nounwind
  call void @rt_collect() nounwind
  call void @llvm.coro.resume(ptr @coroutine)
  store i64 1, ptr addrspace(1) %object
  ret void
}

define void @catch(ptr %thrower) noinline uwtable personality ptr @__gxx_personality_v0 {
  invoke void %thrower() to label %missed unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } catch ptr null
  %exception = extractvalue { ptr, i32 } %caught, 0
  %payload = call ptr @__cxa_begin_catch(ptr %exception)
  call void @__cxa_end_catch()
  call void @rt_collect()
  %survivors = call i64 @rt_live_objects()
  call void @rt_print(i64 %survivors)
  ret void
missed:
  ret void
}

define i32 @main() uwtable {
  call void @catch(ptr @from_assembly)
  call void @catch(ptr @from_intrinsic)
  ret i32 0
}
