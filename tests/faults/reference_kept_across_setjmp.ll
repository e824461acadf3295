; A reference is needed only after the second return, and the code in between collects.
; runs: pinned lent
; live-across-setjmp: statepoint

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

define ptr addrspace(1) @box(i64 %number) gc "statepoint-example" {
  %box = call ptr addrspace(1) @rt_alloc(i64 0, i64 16)
  %field = getelementptr i8, ptr addrspace(1) %box, i64 8
  store i64 %number, ptr addrspace(1) %field
  ret ptr addrspace(1) %box
}

@buffer = global [64 x i64] zeroinitializer

declare i32 @_setjmp(ptr) returns_twice "gc-leaf-function"
declare void @_longjmp(ptr, i32) noreturn "gc-leaf-function"

define i32 @main() gc "statepoint-example" {
entry:
  %box = call ptr addrspace(1) @box(i64 7)
  %jumped = call i32 @_setjmp(ptr @buffer)
  %is_first = icmp eq i32 %jumped, 0
  br i1 %is_first, label %try, label %catch
try:
  %other = call ptr addrspace(1) @box(i64 8)
  call void @rt_collect()
  store i64 0, ptr addrspace(1) %other
  call void @_longjmp(ptr @buffer, i32 1)
  unreachable
catch:
  %field = getelementptr i8, ptr addrspace(1) %box, i64 8
  %number = load i64, ptr addrspace(1) %field
  call void @rt_print(i64 %number)
  ret i32 0
}
