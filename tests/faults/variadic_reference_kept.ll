; A variadic callee collects before it reads its reference, which only the caller can report.
; runs: pinned lent
; variadic-reference: statepoint

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

define ptr addrspace(1) @box(i64 %number) gc "statepoint-example" {
  %box = call ptr addrspace(1) @rt_alloc(i64 0, i64 16)
  %field = getelementptr i8, ptr addrspace(1) %box, i64 8
  store i64 %number, ptr addrspace(1) %field
  ret ptr addrspace(1) %box
}

declare void @llvm.va_start(ptr)
declare void @llvm.va_end(ptr)

define void @show(i64 %count, ...) gc "statepoint-example" {
  %list = alloca [4 x i64]
  call void @llvm.va_start(ptr %list)
  call void @rt_collect()
  %box = va_arg ptr %list, ptr addrspace(1)
  %field = getelementptr i8, ptr addrspace(1) %box, i64 8
  %number = load i64, ptr addrspace(1) %field
  call void @rt_print(i64 %number)
  call void @llvm.va_end(ptr %list)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %box = call ptr addrspace(1) @box(i64 7)
  call void (i64, ...) @show(i64 1, ptr addrspace(1) %box)
  ret i32 0
}
