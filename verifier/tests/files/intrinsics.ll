; LLVM's rules for the intrinsics that matter to a collector.

define void @statepoints(i64 %id, ptr addrspace(1) %p) gc "strict" {
  %a = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 %id, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) ; error: invalid-statepoint
  %b = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 -1, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) ; error: invalid-statepoint
  %c = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 9, i32 0, i32 0, i32 0) ; error: invalid-statepoint
  %d = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0, ptr addrspace(1) %p) ; error: invalid-statepoint
  %p.1 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %d, i32 7, i32 7)
  %e = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(i32 (...)) @collect, i32 0, i32 0, i32 0, i32 0) ; error: invalid-statepoint
  %f = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) memory(read) ; error: invalid-statepoint
  ret void
}

define void @projections(ptr addrspace(1) %p, i32 %index) gc "strict" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %p, i64 0) ]
  %a = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 2) ; error: invalid-relocate
  %b = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 1, i32 0) ; error: invalid-relocate
  %c = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 %index) ; error: invalid-relocate
  %d = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token undef, i32 0, i32 0)
  %e = call ptr addrspace(1) @llvm.experimental.gc.result.p1(token %t) ; error: invalid-result
  ret void
}

define ptr addrspace(1) @shared_pad(ptr addrspace(1) %p) gc "strict" personality ptr @personality {
entry:
  %t = invoke token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %p) ] to label %again unwind label %pad
again:
  %u = invoke token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) to label %done unwind label %pad
done:
  ret ptr addrspace(1) null
pad:
  %lp = landingpad token cleanup
  %p.1 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %lp, i32 0, i32 0) ; error: invalid-relocate
  ret ptr addrspace(1) %p.1
}

define void @roots() gc "shadow-stack" {
  %record = alloca { i64, ptr }
  call void @llvm.gcroot(ptr %record, ptr null) ; error: invalid-gcroot
  ret void
}

define void @without_gc(ptr %p) {
  call void @llvm.gcwrite(ptr %p, ptr %p, ptr %p) ; error: missing-gc
  ret void
}

define void @restores_nothing() {
  call void @llvm.stackrestore.p0() ; error: invalid-call
  ret void
}

define void @invokes_a_restore(ptr %top) personality ptr @personality {
  invoke void @llvm.stackrestore.p0(ptr %top) to label %done unwind label %pad ; error: invalid-call
pad:
  %caught = landingpad token cleanup
  br label %done
done:
  ret void
}

declare void @llvm.stackrestore.p0(ptr)
declare void @collect()
declare i32 @personality(...)
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)
declare ptr addrspace(1) @llvm.experimental.gc.result.p1(token)
declare void @llvm.gcroot(ptr, ptr)
