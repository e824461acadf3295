; Plain stack map records that start with three constants, as a statepoint's does.
declare void @llvm.experimental.stackmap(i64, i32, ...)

define void @unmanaged(i64 %a, i64 %b) noinline uwtable {
  call void (i64, i32, ...) @llvm.experimental.stackmap(i64 1, i32 0, i64 1, i64 2, i64 3)
  call void (i64, i32, ...) @llvm.experimental.stackmap(i64 2, i32 0, i64 0, i64 0, i64 0, i64 %a)
  call void (i64, i32, ...) @llvm.experimental.stackmap(i64 3, i32 0, i64 0, i64 0, i64 0, i64 %a, i64 %b)
  call void @tenure_collect()
  call void (i64, i32, ...) @llvm.experimental.stackmap(i64 4, i32 0, i64 0, i64 0, i64 0)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %box = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8)
  store i64 42, ptr addrspace(1) %box
  call void @unmanaged(i64 123456, i64 123456)
  call void (i64, i32, ...) @llvm.experimental.stackmap(i64 5, i32 0, i64 0, i64 0, i64 0)
  call void @tenure_collect()
  %n = load i64, ptr addrspace(1) %box
  call void @tenure_print(i64 %n)
  ret i32 0
}
