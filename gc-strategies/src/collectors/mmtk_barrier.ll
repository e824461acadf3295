
; The library places its table when it starts, and then stores its address here. The
; variable also shows the library that the program has the barrier.
@tenure_mmtk_log_bits = dso_local global ptr null

declare void @tenure_mmtk_remember($ref) cold nounwind "gc-leaf-function"

; The table has a bit for each word of the heap. The bit of an object's first word is set while the
; object is old and not in the remembered set.
define void @tenure_write($ref %object, $ref %slot, $ref %value) nounwind {
entry:
  %prefix = load i64, ptr @tenure_mmtk_bounds
  %start = load i64, ptr getelementptr (i64, ptr @tenure_mmtk_bounds, i64 1)
  %length = load i64, ptr getelementptr (i64, ptr @tenure_mmtk_bounds, i64 2)
  %address = ptrtoint $ref %object to i64
  %header = sub i64 %address, %prefix
  ; Young and static objects, and those on a stack, have no bit.
  %distance = sub i64 %header, %start
  %in.heap = icmp ult i64 %distance, %length
  br i1 %in.heap, label %test, label %done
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
  call void @tenure_mmtk_remember($ref %object)
  br label %done
done:
  ret void
}

define void @tenure_copy($ref %object, $ref %destination, i64 %bytes) nounwind {
  call void @tenure_write($ref %object, $ref %destination, $ref null)
  ret void
}
