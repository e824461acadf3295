; run: opt --passes fold-relocates
declare void @collect()
declare i32 @personality(...)
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)

; Without its relocate, the stack map would not list the object.
; [moving pinned] 1 gc.relocate
; [moving] 1 ret ptr addrspace(1) %moved
; [pinned] 1 ret ptr addrspace(1) %p
define ptr addrspace(1) @used(ptr addrspace(1) %p) gc "moving" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %p) ]
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 0)
  ret ptr addrspace(1) %moved
}

; [moving pinned] 0 gc.relocate
; [moving pinned] 2 "gc-live"(ptr %slot)
define void @only_relocated_again(ptr addrspace(1) %p) gc "moving" {
  %slot = alloca ptr addrspace(1)
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %p, ptr %slot) ]
  %once = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 0)
  %u = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %once, ptr %slot) ]
  %twice = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %u, i32 0, i32 0)
  ret void
}

; [moving pinned] 1 gc.relocate
; [moving] "gc-live"(ptr addrspace(1) %p) .. store ptr addrspace(1) %first, ptr addrspace(1) %first .. ret ptr addrspace(1) null
define ptr addrspace(1) @duplicate_and_null(ptr addrspace(1) %p) gc "moving" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) null, ptr addrspace(1) %p, ptr addrspace(1) %p) ]
  %none = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 0)
  %first = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 1, i32 1)
  %second = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 2, i32 2)
  store ptr addrspace(1) %first, ptr addrspace(1) %second
  ret ptr addrspace(1) %none
}

; The base stays in the bundle, since the pair of the derived pointer names it.
; [moving] 1 gc.relocate
; [moving] "gc-live"(ptr addrspace(1) %p, ptr addrspace(1) %field) .. i32 0, i32 1)
define i64 @derived(ptr addrspace(1) %p) gc "moving" {
  %field = getelementptr i8, ptr addrspace(1) %p, i64 8
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %field, ptr addrspace(1) %p) ]
  %base = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 1, i32 1)
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 1, i32 0)
  %value = load i64, ptr addrspace(1) %moved
  ret i64 %value
}

; [moving] 0 gc.relocate
; [moving] 0 phi
define void @carried_round_a_loop(ptr addrspace(1) %p) gc "moving" {
entry:
  br label %loop
loop:
  %current = phi ptr addrspace(1) [ %p, %entry ], [ %moved, %loop ]
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %current) ]
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 0)
  br label %loop
}

; [moving] 1 gc.relocate
; [moving] "gc-live"(ptr addrspace(1) %p) .. (token %pad, i32 0, i32 0)
; [moving] stats: 7 relocates removed
; [pinned] stats: 4 relocates bypassed
define ptr addrspace(1) @used_when_unwinding(ptr addrspace(1) %dead, ptr addrspace(1) %p) gc "moving" personality ptr @personality {
entry:
  %t = invoke token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %dead, ptr addrspace(1) %p) ]
      to label %normal unwind label %unwind
normal:
  %unused = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 1, i32 1)
  ret ptr addrspace(1) null
unwind:
  %pad = landingpad token cleanup
  %moved = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %pad, i32 1, i32 1)
  ret ptr addrspace(1) %moved
}
