; The fast paths of libtenure_mmtk.a.

; Points to this thread's { cursor, limit }.
$buffer = external thread_local(initialexec) global ptr
; The bytes of an object before its address; the start of the heap of old objects, and its length.
@tenure_mmtk_bounds = external dso_local global [3 x i64]
@tenure_mmtk_stopping = external dso_local global i8
; Without this, llc may define a chain that is not thread-local.
@llvm_gc_root_chain = thread_local(initialexec) global ptr null
@llvm.compiler.used = appending global [1 x ptr] [ptr @llvm_gc_root_chain], section "llvm.metadata"

declare $ref @tenure_mmtk_alloc_slow(i64, i64) cold
declare $ref @tenure_mmtk_new_slow(i64, i64) cold
declare ptr @tenure_mmtk_reserve_slow(i64) cold
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memset.$space.i64($ref, i8, i64, i1)
declare void @llvm.prefetch.p0(ptr, i32, i32, i32)
declare void @tenure_mmtk_poll_slow() cold nounwind

; Both sizes are one that fits in no buffer if the object is large, or the arguments would overflow.
define i64 @tenure.alloc.size(i64 %references, i64 %bytes) nounwind {
  %fields = mul i64 %references, $field
  %contents = add i64 %fields, %bytes
  %whole = add i64 %contents, $alignment
  %padded = add i64 %whole, $padding
  %size = and i64 %padded, -$alignment
  %few = icmp ult i64 %references, 256
  %short = icmp ult i64 %bytes, 2048
  %small = and i1 %few, %short
  %result = select i1 %small, i64 %size, i64 u0x40000000
  ret i64 %result
}

define i64 @tenure.new.size(i64 %header, i64 %bytes) nounwind {
  %padded = add i64 %bytes, $padding
  %size = and i64 %padded, -$alignment
  %contents = sub i64 %bytes, 8
  %small = icmp ult i64 %contents, 4096
  %result = select i1 %small, i64 %size, i64 u0x40000000
  ret i64 %result
}

; Lowering drops the zeroing of what the program stores at once.
define $ref @tenure.alloc.place(ptr %at, i64 %references, i64 %bytes) nounwind {
  %size = call i64 @tenure.alloc.size(i64 %references, i64 %bytes)
  %count = shl i64 %references, 32
  %header = or i64 %count, %size
  store i64 %header, ptr %at
  %start = ptrtoint ptr %at to i64
  %address = add i64 %start, $alignment
  %object = inttoptr i64 %address to $ref
  %contents = sub i64 %size, $alignment
  call void @llvm.memset.$space.i64($ref align 8 %object, i8 0, i64 $garbage, i1 false)
  ret $ref %object
}

define $ref @tenure.new.place(ptr %at, i64 %header, i64 %bytes) nounwind {
  store i64 %header, ptr %at
  %size = call i64 @tenure.new.size(i64 %header, i64 %bytes)
  %rest = getelementptr i8, ptr %at, i64 8
  %contents = sub i64 %size, 8
  call void @llvm.memset.p0.i64(ptr align 8 %rest, i8 0, i64 $garbage, i1 false)
  %start = ptrtoint ptr %at to i64
  %prefix = load i64, ptr @tenure_mmtk_bounds
  %address = add i64 %start, %prefix
  %object = inttoptr i64 %address to $ref
  ret $ref %object
}

define $ref @tenure_alloc(i64 %references, i64 %bytes) {
entry:
  %size = call i64 @tenure.alloc.size(i64 %references, i64 %bytes)
$bump
  %object = call $ref @tenure.alloc.place(ptr %at, i64 %references, i64 %bytes)
  ret $ref %object
slow:
  %other = call $ref @tenure_mmtk_alloc_slow(i64 %references, i64 %bytes)
  ret $ref %other
}

define $ref @tenure_new(i64 %header, i64 %bytes) {
entry:
  %size = call i64 @tenure.new.size(i64 %header, i64 %bytes)
$bump
  %object = call $ref @tenure.new.place(ptr %at, i64 %header, i64 %bytes)
  ret $ref %object
slow:
  %other = call $ref @tenure_mmtk_new_slow(i64 %header, i64 %bytes)
  ret $ref %other
}

define ptr @tenure.reserve(i64 %size) {
entry:
$bump
  ret ptr %at
slow:
  %other = call ptr @tenure_mmtk_reserve_slow(i64 %size)
  ret ptr %other
}

define void @tenure_poll() nounwind {
entry:
  ; llc folds a volatile load into the comparison, but not an atomic one.
  %stopping = load volatile i8, ptr @tenure_mmtk_stopping
  %go = icmp eq i8 %stopping, 0
  br i1 %go, label %done, label %slow, !prof !0
slow:
  call void @tenure_mmtk_poll_slow()
  br label %done
done:
  ret void
}

!0 = !{!"branch_weights", i32 2000, i32 1}
