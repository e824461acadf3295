; run: lower --check
declare void @collect()

; [tagged] ptrmask.p1.i64(ptr addrspace(1) %pair, i64 -8) .. store .. @mark(
define void @barrier_gets_the_object(ptr addrspace(1) %pair, ptr addrspace(1) %value) gc "moving" {
  %field = getelementptr i8, ptr addrspace(1) %pair, i64 6
  store ptr addrspace(1) %value, ptr addrspace(1) %field
  ret void
}

; [tagged] 0 @mark(
; [tagged] 0 "gc-live"(ptr addrspace(1) %value
define void @tested_immediate(ptr addrspace(1) %object, ptr addrspace(1) %value) gc "moving" {
  %bits = ptrtoint ptr addrspace(1) %value to i64
  %odd = trunc i64 %bits to i1
  br i1 %odd, label %number, label %done
number:
  store ptr addrspace(1) %value, ptr addrspace(1) %object
  %next = add i64 %bits, 2
  %successor = inttoptr i64 %next to ptr addrspace(1)
  store ptr addrspace(1) %successor, ptr addrspace(1) %object
  br label %done
done:
  ret void
}

; [tagged] 0 gc.relocate
; [tagged] 0 store
define ptr addrspace(1) @immediate_has_no_root(i64 %n) gc "moving" {
  %double = shl i64 %n, 1
  %bits = or i64 %double, 1
  %value = inttoptr i64 %bits to ptr addrspace(1)
  call void @collect()
  ret ptr addrspace(1) %value
}

; A tag that is not 2 may be 0.
; [tagged] 1 @mark(
define void @half_a_test(ptr addrspace(1) %object, ptr addrspace(1) %value) gc "moving" {
  %bits = ptrtoint ptr addrspace(1) %value to i64
  %tag = and i64 %bits, 7
  %pair = icmp eq i64 %tag, 2
  br i1 %pair, label %done, label %other
other:
  store ptr addrspace(1) %value, ptr addrspace(1) %object
  br label %done
done:
  ret void
}
