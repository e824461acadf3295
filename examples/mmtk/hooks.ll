; The fast paths of the MMTk binding, which tenure inlines. The slow paths are in src/api.rs.

; Points to this thread's { cursor, limit } inside MMTk's allocator.
@tenure_mmtk_buffer = external thread_local(initialexec) global ptr
@tenure_mmtk_stopping = external dso_local global i8
; Each thread has a shadow stack of its own.
@llvm_gc_root_chain = thread_local(initialexec) global ptr null

declare ptr addrspace(1) @tenure_mmtk_alloc_slow(i64, i64) cold nounwind
declare void @tenure_mmtk_poll_slow() cold nounwind

define ptr addrspace(1) @tenure_alloc(i64 %references, i64 %bytes) nounwind {
entry:
  %buffer = load ptr, ptr @tenure_mmtk_buffer
  %limit.at = getelementptr i8, ptr %buffer, i64 8
  %cursor = load i64, ptr %buffer
  %limit = load i64, ptr %limit.at
  %padded = add i64 %bytes, 15
  %header.and.data = and i64 %padded, -8
  %fields = shl i64 %references, 3
  %size = add i64 %header.and.data, %fields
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
  %address = add i64 %cursor, 8
  %object = inttoptr i64 %address to ptr addrspace(1)
  ret ptr addrspace(1) %object
slow:
  %other = call ptr addrspace(1) @tenure_mmtk_alloc_slow(i64 %references, i64 %bytes)
  ret ptr addrspace(1) %other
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

; MMTk places its tables at start-up, and the binding then stores this one's address here. tenure
; links in only what a strategy's hooks need, so the variable also shows that a program has the barrier.
@tenure_mmtk_log_bits = dso_local global ptr null

declare void @tenure_mmtk_remember(ptr addrspace(1)) cold nounwind "gc-leaf-function"

; The table has a bit for each word of the heap. The bit of an object's header is set while the
; object is old and not in the remembered set.
define void @tenure_mmtk_write(ptr addrspace(1) %object, ptr addrspace(1) %slot, ptr addrspace(1) %value) nounwind {
entry:
  %address = ptrtoint ptr addrspace(1) %object to i64
  %header = sub i64 %address, 8
  ; Static objects and those on a stack have no bit. src/lib.rs checks these bounds of the heap.
  %distance = sub i64 %header, u0x20000000000
  %in.heap = icmp ult i64 %distance, u0x200000000000
  br i1 %in.heap, label %test, label %done, !prof !0
test:
  %table = load ptr, ptr @tenure_mmtk_log_bits
  %index = lshr i64 %header, 6
  %byte.at = getelementptr i8, ptr %table, i64 %index
  %byte = load atomic i8, ptr %byte.at monotonic, align 1
  %bits = zext i8 %byte to i64
  %word = lshr i64 %header, 3
  %position = and i64 %word, 7
  %mask = shl i64 1, %position
  %bit = and i64 %bits, %mask
  %logged = icmp eq i64 %bit, 0
  br i1 %logged, label %done, label %slow, !prof !0
slow:
  call void @tenure_mmtk_remember(ptr addrspace(1) %object)
  br label %done
done:
  ret void
}

define void @tenure_mmtk_copy(ptr addrspace(1) %object, ptr addrspace(1) %destination, i64 %bytes) nounwind {
  call void @tenure_mmtk_write(ptr addrspace(1) %object, ptr addrspace(1) %destination, ptr addrspace(1) null)
  ret void
}

!0 = !{!"branch_weights", i32 2000, i32 1}
