; run: lower --check
target triple = "x86_64-unknown-linux-gnu"

declare void @collect()
declare fastcc void @narrow(i8 signext, ptr byval(i64))

; [moving] (i64 7, i32 12, ptr elementtype(void ()) @collect, i32 0, i32 3, .. [ "deopt"(i32 1), "gc-transition"(i32 2) ]
define void @directives() gc "moving" {
  call void @collect() "statepoint-id"="7" "statepoint-num-patch-bytes"="12" "deopt-lowering"="live-in" [ "gc-transition"(i32 2), "deopt"(i32 1) ]
  ret void
}

; [moving] call fastcc token .. i8 signext 1, ptr byval(i64) %bytes
define void @repeats_the_declaration(ptr %bytes) gc "moving" {
  call fastcc void @narrow(i8 1, ptr %bytes)
  ret void
}

; [moving] 1 "deopt"(i32 2119041027, i32 2119041024)
define void @ends_like_a_tag() gc "moving" {
  call void @collect() [ "deopt"(i32 2119041027) ]
  ret void
}

; [moving slots] "gc-live"(ptr addrspace(1) %object, ptr addrspace(1) %field) .. i32 0, i32 1) .. asm sideeffect
define void @derived_state(ptr addrspace(1) %object) gc "moving" {
  %field = getelementptr i8, ptr addrspace(1) %object, i64 8
  call void @collect() [ "deopt"(ptr addrspace(1) %field) ]
  ret void
}

; [moving] 1 "deopt"(ptr %raw)
; [wide] ptrtoint ptr %raw .. "deopt"(i64
define void @unmanaged_state(ptr %raw) gc "moving" {
  call void @collect() [ "deopt"(ptr %raw) ]
  ret void
}

; [moving] @__llvm_deoptimize, i32 1 .. unreachable
define i32 @gives_up(ptr addrspace(1) %object) gc "moving" {
  %result = call i32 (...) @llvm.experimental.deoptimize.i32(ptr addrspace(1) %object) [ "deopt"() ]
  ret i32 %result
}

; [moving] @__llvm_memcpy_element_unordered_atomic_safepoint_8, i32 5, i32 0, ptr addrspace(1) %to, i64 %offset .. ptr %from, i64 0, i64 64
define void @copies(ptr addrspace(1) %to, ptr %from) gc "moving" {
  %elements = getelementptr i8, ptr addrspace(1) %to, i64 16
  call void @llvm.memcpy.element.unordered.atomic.p1.p0.i64(ptr addrspace(1) align 8 %elements, ptr align 8 %from, i64 64, i32 8)
  ret void
}

; [moving] landingpad { ptr, i32 } .. load ptr addrspace(1) .. resume { ptr, i32 }
define void @resumes_a_token(ptr addrspace(1) %object) gc "moving" personality ptr @personality {
entry:
  invoke void @collect() to label %done unwind label %pad
pad:
  %exception = landingpad token cleanup
  store i64 0, ptr addrspace(1) %object
  resume token %exception
done:
  ret void
}

; [moving] %result = musttail call .. ret ptr addrspace(1) %result
define ptr addrspace(1) @ignores_its_tail_call(ptr addrspace(1) %object) gc "moving" {
  %result = musttail call ptr addrspace(1) @ignores_its_tail_call(ptr addrspace(1) %object)
  ret ptr addrspace(1) poison
}

declare i32 @personality(...)
declare i32 @llvm.experimental.deoptimize.i32(...)
declare void @llvm.memcpy.element.unordered.atomic.p1.p0.i64(ptr addrspace(1), ptr, i64, i32)
