; Calls that may collect in a function that has statepoints.

define void @each_call_is_blamed(ptr %global, ptr %callback, i1 %c) gc "strict" {
entry:
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  call void @collect()
  %p = load ptr addrspace(1), ptr %global
  call void @collect() ; error: unwrapped-call
  br i1 %c, label %more, label %done
more:
  call void %callback() ; error: unwrapped-call
  call void @math_sin()
  call void @helper()
  call void asm sideeffect "", ""()
  br label %done
done:
  call void @take(ptr addrspace(1) %p)
  ret void
}

define ptr addrspace(1) @between_a_statepoint_and_its_relocate(ptr addrspace(1) %p) gc "strict" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %p) ]
  call void @collect() ; error: unwrapped-call
  %p.1 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 0)
  ret ptr addrspace(1) %p.1
}

define ptr addrspace(1) @with_a_reported_slot(ptr addrspace(1) %p) gc "strict" {
  %slot = alloca ptr addrspace(1)
  store ptr addrspace(1) %p, ptr %slot
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr %slot) ]
  call void @collect() ; error: unwrapped-call
  %again = load ptr addrspace(1), ptr %slot
  ret ptr addrspace(1) %again
}

define ptr addrspace(1) @an_invoke(ptr addrspace(1) %p) "tenure-format"="1" "tenure-strategy"="strict" gc "statepoint-example" personality ptr @personality {
entry:
  invoke void @collect() to label %done unwind label %pad ; error: unwrapped-call
done:
  ret ptr addrspace(1) null
pad:
  %lp = landingpad token cleanup
  ret ptr addrspace(1) %p
}

define void @helper() {
  call void @tick()
  ret void
}

define ptr addrspace(1) @element_atomic_copy(ptr addrspace(1) %p, ptr addrspace(1) %q) gc "strict" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %p) ]
  %r = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 0)
  call void @llvm.memcpy.element.unordered.atomic.p1.p1.i64(ptr addrspace(1) align 8 %r, ptr addrspace(1) align 8 %r, i64 8, i32 8) ; error: unwrapped-call
  ret ptr addrspace(1) %r
}

declare void @math_sin()

declare void @collect()
declare void @take(ptr addrspace(1))
declare void @tick() "gc-leaf-function"
declare i32 @personality(...)
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)
