; Nothing but `tenure.immediate` shows that these are no objects.
; gc: tagged
declare void @tenure_collect()
declare void @tenure_print(i64)
declare ptr addrspace(1) @tenure.immediate(i64)

define ptr addrspace(1) @triple(i64 %bits) noinline gc "tagged" {
  %value = call ptr addrspace(1) @tenure.immediate(i64 %bits)
  call void @tenure_collect()
  %again = ptrtoint ptr addrspace(1) %value to i64
  %product = mul i64 %again, 3
  %tagged = sub i64 %product, 2
  call void @tenure_collect()
  %result = call ptr addrspace(1) @tenure.immediate(i64 %tagged)
  ret ptr addrspace(1) %result
}

define i32 @main(i32 %count) gc "tagged" {
  %wide = zext i32 %count to i64
  %bits = add i64 %wide, 100000
  %value = call ptr addrspace(1) @triple(i64 %bits)
  %tagged = ptrtoint ptr addrspace(1) %value to i64
  %n = ashr i64 %tagged, 1
  call void @tenure_print(i64 %n)
  ret i32 0
}
