; Compares and subtracts addresses that were taken on either side of a collection.
; runs: statepoint shadow protected
declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"
declare i8 @llvm.ucmp.i8.i64(i64, i64)
declare i64 @llvm.usub.sat.i64(i64, i64)

define ptr addrspace(1) @same(ptr addrspace(1) %object) noinline gc "statepoint-example" {
  call void @rt_collect()
  ret ptr addrspace(1) %object
}

define i32 @main() gc "statepoint-example" {
  %object = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  %before = ptrtoint ptr addrspace(1) %object to i64
  %low_before = trunc i64 %before to i32
  %moved = call ptr addrspace(1) @same(ptr addrspace(1) %object)
  %after = ptrtoint ptr addrspace(1) %moved to i64
  %low_after = trunc i64 %after to i32
  %order = call i8 @llvm.ucmp.i8.i64(i64 %before, i64 %after)
  %ahead = call i64 @llvm.usub.sat.i64(i64 %after, i64 %before)
  %apart = sub i32 %low_after, %low_before
  %wide_order = sext i8 %order to i64
  %wide_apart = sext i32 %apart to i64
  call void @rt_collect()
  call void @rt_print(i64 %wide_order)
  call void @rt_print(i64 %ahead)
  call void @rt_print(i64 %wide_apart)
  ret i32 0
}
