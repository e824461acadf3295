; The fast paths of libtenure_mmtk.a.

; Points to this thread's { cursor, limit }.
@tenure_mmtk_buffer = external thread_local(initialexec) global ptr
; The bytes of an object before its address; the start of the heap, and its length.
@tenure_mmtk_bounds = external dso_local global [3 x i64]
@tenure_mmtk_stopping = external dso_local global i8
; Without this, llc may define a chain that is not thread-local.
@llvm_gc_root_chain = thread_local(initialexec) global ptr null
@llvm.compiler.used = appending global [1 x ptr] [ptr @llvm_gc_root_chain], section "llvm.metadata"

declare $ref @tenure_mmtk_alloc_slow(i64, i64) cold
declare $ref @tenure_mmtk_new_slow(i64, i64) cold
declare void @tenure_mmtk_poll_slow() cold nounwind

define $ref @tenure_alloc(i64 %references, i64 %bytes) {
entry:
  %buffer = load ptr, ptr @tenure_mmtk_buffer
  %limit.at = getelementptr i8, ptr %buffer, i64 8
  %cursor = load i64, ptr %buffer
  %limit = load i64, ptr %limit.at
  %fields = mul i64 %references, $field
  %contents = add i64 %fields, %bytes
  %whole = add i64 %contents, $alignment
  %padded = add i64 %whole, $padding
  %size = and i64 %padded, -$alignment
  %end = add i64 %cursor, %size
  %fits = icmp ule i64 %end, %limit
  ; These bounds rule out overflow and large objects, and fold away when the sizes are constants.
  %few = icmp ult i64 %references, 256
  %short = icmp ult i64 %bytes, 2048
  %small = and i1 %few, %short
  %bump = and i1 %small, %fits
  br i1 %bump, label %fast, label %slow, !prof !0
fast:
  store i64 %end, ptr %buffer
  %count = shl i64 %references, 32
  %header = or i64 %count, %size
  %header.at = inttoptr i64 %cursor to ptr
  store i64 %header, ptr %header.at
  %address = add i64 %cursor, $alignment
  %object = inttoptr i64 %address to $ref
  ret $ref %object
slow:
  %other = call $ref @tenure_mmtk_alloc_slow(i64 %references, i64 %bytes)
  ret $ref %other
}

define $ref @tenure_new(i64 %header, i64 %bytes) {
entry:
  %buffer = load ptr, ptr @tenure_mmtk_buffer
  %limit.at = getelementptr i8, ptr %buffer, i64 8
  %cursor = load i64, ptr %buffer
  %limit = load i64, ptr %limit.at
  %padded = add i64 %bytes, $padding
  %size = and i64 %padded, -$alignment
  %end = add i64 %cursor, %size
  %fits = icmp ule i64 %end, %limit
  %contents = sub i64 %bytes, 8
  %small = icmp ult i64 %contents, 4096
  %bump = and i1 %small, %fits
  br i1 %bump, label %fast, label %slow, !prof !0
fast:
  store i64 %end, ptr %buffer
  %header.at = inttoptr i64 %cursor to ptr
  store i64 %header, ptr %header.at
  %prefix = load i64, ptr @tenure_mmtk_bounds
  %address = add i64 %cursor, %prefix
  %object = inttoptr i64 %address to $ref
  ret $ref %object
slow:
  %other = call $ref @tenure_mmtk_new_slow(i64 %header, i64 %bytes)
  ret $ref %other
}

define void @tenure_poll() nounwind {
entry:
  %stopping = load atomic i8, ptr @tenure_mmtk_stopping monotonic, align 1
  %go = icmp eq i8 %stopping, 0
  br i1 %go, label %done, label %slow, !prof !0
slow:
  call void @tenure_mmtk_poll_slow()
  br label %done
done:
  ret void
}

!0 = !{!"branch_weights", i32 2000, i32 1}
