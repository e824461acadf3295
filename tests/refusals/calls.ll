target triple = "aarch64-unknown-linux-gnu"

declare void @collect()
declare i32 @setjmp(...)
declare void @log(...)
declare void @llvm.experimental.patchpoint.void(i64, i32, ptr, i32, ...)
declare void @llvm.experimental.guard(i1, ...)

define void @patchpoint() gc "statepoint-example" {
  call void (i64, i32, ptr, i32, ...) @llvm.experimental.patchpoint.void(i64 1, i32 16, ptr @collect, i32 0) ; error: may collect, and cannot be a statepoint
  ret void
}

define void @leaf_patchpoint() gc "statepoint-example" {
  call void (i64, i32, ptr, i32, ...) @llvm.experimental.patchpoint.void(i64 1, i32 16, ptr null, i32 0) "gc-leaf-function"
  ret void
}

define void @guard(i1 %holds) gc "slots" {
  call void (i1, ...) @llvm.experimental.guard(i1 %holds) [ "deopt"() ] ; error: may collect, and cannot be a statepoint
  ret void
}

define void @wrapped_twice(ptr %buffer) gc "statepoint-example" {
  %again = call i32 (...) @setjmp(ptr %buffer) ; error: could not return twice
  ret void
}

define void @wrapped_patch() gc "statepoint-example" {
  call void (...) @log(i32 1) "statepoint-num-patch-bytes"="16" ; error: cannot be patched
  ret void
}

define void @transition() gc "statepoint-example" {
  call void @collect() [ "gc-transition"(i32 1) ] ; error: only for x86
  ret void
}

define void @state({ i64, i64 } %pair) gc "statepoint-example" {
  call void @collect() [ "deopt"({ i64, i64 } %pair) ] ; error: cannot describe an operand
  ret void
}

define void @streaming() "aarch64_pstate_sm_enabled" gc "statepoint-example" {
  call void @collect() ; error: streaming mode
  ret void
}
