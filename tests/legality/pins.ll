; A pinned address may go anywhere until its unpin.

; Its body turns a reference into an address, which no caller may see.
define ptr @pin(ptr addrspace(1) %object) {
  call void @hold(ptr addrspace(1) %object)
  %raw = addrspacecast ptr addrspace(1) %object to ptr
  ret ptr %raw
}

declare void @hold(ptr addrspace(1)) "gc-leaf-function"
declare void @unpin(ptr)
declare void @native(ptr)
declare i1 @more()
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memcpy.p0.p1.i64(ptr, ptr addrspace(1), i64, i1)
@kept = global ptr null

define i64 @crosses_safepoints(ptr addrspace(1) %object, ptr %text) gc "pinning" {
entry:
  %raw = call ptr @pin(ptr addrspace(1) %object)
  store ptr %raw, ptr @kept
  call void @llvm.memcpy.p0.p0.i64(ptr %raw, ptr %text, i64 64, i1 false)
  br label %loop
loop:
  %cursor = phi ptr [ %raw, %entry ], [ %next, %loop ]
  call void @native(ptr %cursor)
  %next = getelementptr i8, ptr %cursor, i64 1
  %again = call i1 @more()
  br i1 %again, label %loop, label %done
done:
  call void @unpin(ptr %raw)
  %end = ptrtoint ptr %next to i64
  %start = ptrtoint ptr %raw to i64
  %length = sub i64 %end, %start
  store i8 0, ptr %next ; error: use-after-unpin
  ret i64 %length
}

define ptr @through_a_local(ptr addrspace(1) %object) gc "pinning" {
  %local = alloca ptr
  %raw = call ptr @pin(ptr addrspace(1) %object)
  store ptr %raw, ptr %local
  %first = load ptr, ptr %local
  call void @unpin(ptr %first)
  %second = load ptr, ptr %local
  call void @unpin(ptr %second) ; error: use-after-unpin
  %bits = ptrtoint ptr %second to i64
  %further = add i64 %bits, 8
  %inside = inttoptr i64 %further to ptr
  ret ptr %inside ; error: use-after-unpin
}

define void @unpinned_on_one_path(ptr addrspace(1) %object, i1 %early) gc "pinning" {
entry:
  %raw = call ptr @pin(ptr addrspace(1) %object)
  br i1 %early, label %release, label %use
release:
  call void @unpin(ptr %raw)
  br label %use
use:
  call void @native(ptr %raw) ; error: use-after-unpin
  ret void
}

define void @kept_apart_by_a_flag(ptr addrspace(1) %object, i1 %early) gc "pinning" {
entry:
  %raw = call ptr @pin(ptr addrspace(1) %object)
  br i1 %early, label %release, label %test
release:
  call void @unpin(ptr %raw)
  br label %test
test:
  br i1 %early, label %done, label %use
use:
  call void @native(ptr %raw)
  call void @unpin(ptr %raw)
  br label %done
done:
  ret void
}

define void @unpinned_on_each_trip(ptr addrspace(1) %object) gc "pinning" {
entry:
  %raw = call ptr @pin(ptr addrspace(1) %object)
  br label %loop
loop:
  call void @unpin(ptr %raw) ; error: use-after-unpin
  %again = call i1 @more()
  br i1 %again, label %loop, label %done
done:
  ret void
}

; Each trip unpins what the one before it pinned.
define void @hand_over_hand(ptr addrspace(1) %object) gc "pinning" {
entry:
  %first = call ptr @pin(ptr addrspace(1) %object)
  br label %loop
loop:
  %old = phi ptr [ %first, %entry ], [ %new, %loop ]
  %new = call ptr @pin(ptr addrspace(1) %object)
  call void @unpin(ptr %old)
  call void @native(ptr %new)
  %again = call i1 @more()
  br i1 %again, label %loop, label %done
done:
  call void @native(ptr %old) ; error: use-after-unpin
  call void @unpin(ptr %new)
  ret void
}

define void @sometimes_replaced(ptr addrspace(1) %object) gc "pinning" {
entry:
  %first = call ptr @pin(ptr addrspace(1) %object)
  br label %loop
loop:
  %current = phi ptr [ %first, %entry ], [ %next, %latch ]
  call void @native(ptr %current)
  %replaces = call i1 @more()
  br i1 %replaces, label %replace, label %latch
replace:
  call void @unpin(ptr %current)
  %new = call ptr @pin(ptr addrspace(1) %object)
  br label %latch
latch:
  %next = phi ptr [ %current, %loop ], [ %new, %replace ]
  br label %loop
}

define internal void @set(ptr %slot, ptr addrspace(1) %value) gc "pinning" {
  store ptr addrspace(1) %value, ptr %slot
  ret void
}

define void @writes_references(ptr addrspace(1) %object, ptr addrspace(1) %value) gc "pinning" {
  %raw = call ptr @pin(ptr addrspace(1) %object)
  %field = getelementptr i8, ptr %raw, i64 8
  %old = load ptr addrspace(1), ptr %field
  store ptr addrspace(1) %value, ptr %field ; error: pinned-without-barrier
  atomicrmw xchg ptr %field, ptr addrspace(1) %old monotonic ; error: pinned-without-barrier
  call void @set(ptr %field, ptr addrspace(1) %value) ; error: pinned-without-barrier
  call void @llvm.memcpy.p0.p1.i64(ptr %raw, ptr addrspace(1) %value, i64 16, i1 false) ; error: pinned-without-barrier
  call void @llvm.memcpy.p0.p1.i64(ptr %raw, ptr addrspace(1) %value, i64 16, i1 false), !tenure.data !{}
  ret void
}

define void @needs_no_barrier(ptr addrspace(1) %object) gc "pinning-without-barriers" {
  %raw = call ptr @pin(ptr addrspace(1) %object)
  store ptr addrspace(1) %object, ptr %raw
  ret void
}
