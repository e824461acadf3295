; An exception passes a frame that has roots and catches another type, and reaches one without roots.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

; Two integers, n and n + 1.
define ptr addrspace(1) @pair(i64 %n) noinline gc "statepoint-example" {
  %pair = call ptr addrspace(1) @rt_alloc(i64 0, i64 16)
  store i64 %n, ptr addrspace(1) %pair
  %second = getelementptr i8, ptr addrspace(1) %pair, i64 8
  %next = add i64 %n, 1
  store i64 %next, ptr addrspace(1) %second
  ret ptr addrspace(1) %pair
}

@_ZTIl = external constant ptr
@_ZTIc = external constant ptr
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception(i64) "gc-leaf-function"
declare void @__cxa_throw(ptr, ptr, ptr) noreturn "gc-leaf-function"

define ptr addrspace(1) @raise_if(i1 %fails) noinline gc "statepoint-example" {
entry:
  %result = call ptr addrspace(1) @pair(i64 60)
  br i1 %fails, label %throw, label %return
throw:
  %exception = call ptr @__cxa_allocate_exception(i64 8)
  call void @__cxa_throw(ptr %exception, ptr @_ZTIl, ptr null)
  unreachable
return:
  ret ptr addrspace(1) %result
}

define void @catches_char() noinline gc "statepoint-example" personality ptr @__gxx_personality_v0 {
entry:
  %held = call ptr addrspace(1) @pair(i64 1)
  %unused = invoke ptr addrspace(1) @raise_if(i1 true) to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } catch ptr @_ZTIc
  br label %done
done:
  %n1 = load i64, ptr addrspace(1) %held
  call void @rt_print(i64 %n1)
  ret void
}

define i32 @main() gc "statepoint-example" personality ptr @__gxx_personality_v0 {
entry:
  invoke void @catches_char() to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } catch ptr null
  %after = call ptr addrspace(1) @pair(i64 4)
  %n2 = load i64, ptr addrspace(1) %after
  call void @rt_print(i64 %n2)
  br label %done
done:
  ret i32 0
}
