; The judge keeps objects apart, so a reservation is only an account of bytes. It traps unless each
; object takes the next of them, and all are taken before the next reservation.
@next = linkonce global ptr null
@end = linkonce global ptr null

declare void @rt_poll()
declare ptr addrspace(1) @rt_alloc_dirty(i64, i64) nounwind "gc-leaf-function"
declare void @rt_remember(ptr addrspace(1)) nounwind "gc-leaf-function"
declare void @llvm.memset.p1.i64(ptr addrspace(1), i8, i64, i1)
declare void @llvm.trap()

define void @expect_next(ptr %at) noinline nounwind "gc-leaf-function" {
entry:
  %next = load ptr, ptr @next
  %right = icmp eq ptr %at, %next
  br i1 %right, label %done, label %fail
fail:
  call void @llvm.trap()
  unreachable
done:
  ret void
}

define ptr @reserve(i64 %bytes) {
  %start = load ptr, ptr @end
  call void @expect_next(ptr %start)
  call void @rt_poll()
  %end = getelementptr i8, ptr %start, i64 %bytes
  store ptr %end, ptr @end
  ret ptr %start
}

define i64 @size(i64 %references, i64 %bytes) {
  %fields = shl i64 %references, 3
  %size = add i64 %fields, %bytes
  ret i64 %size
}

define ptr addrspace(1) @place(ptr %at, i64 %references, i64 %bytes) {
  call void @expect_next(ptr %at)
  %size = call i64 @size(i64 %references, i64 %bytes)
  %next = getelementptr i8, ptr %at, i64 %size
  store ptr %next, ptr @next
  %object = call ptr addrspace(1) @rt_alloc_dirty(i64 %references, i64 %bytes)
  call void @llvm.memset.p1.i64(ptr addrspace(1) %object, i8 0, i64 %size, i1 false)
  ret ptr addrspace(1) %object
}

define ptr addrspace(1) @rt_alloc(i64 %references, i64 %bytes) {
  %size = call i64 @size(i64 %references, i64 %bytes)
  %at = call ptr @reserve(i64 %size)
  %object = call ptr addrspace(1) @place(ptr %at, i64 %references, i64 %bytes)
  ret ptr addrspace(1) %object
}

define void @remember(ptr addrspace(1) %object, ptr addrspace(1) %slot, ptr addrspace(1) %value) {
  call void @rt_remember(ptr addrspace(1) %object)
  ret void
}

define void @remember_copy(ptr addrspace(1) %object, ptr addrspace(1) %destination, i64 %bytes) {
  call void @rt_remember(ptr addrspace(1) %object)
  ret void
}
