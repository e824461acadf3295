; Builds the list 1, 2, ..., 10 and prints its sum. References are `ptr addrspace(1)`. Any call of
; tenure_alloc may move every object, and nothing here says so: `tenure lower` adds that.

declare ptr addrspace(1) @tenure_alloc(i64, i64)
declare void @tenure_print(i64) "gc-leaf-function"

; A cell has one reference, the rest of the list, and then 8 bytes for its number.
define ptr addrspace(1) @cons(i64 %number, ptr addrspace(1) %rest) gc "statepoint-example" {
  %cell = call ptr addrspace(1) @tenure_alloc(i64 1, i64 8)
  store ptr addrspace(1) %rest, ptr addrspace(1) %cell
  %field = getelementptr i8, ptr addrspace(1) %cell, i64 8
  store i64 %number, ptr addrspace(1) %field
  ret ptr addrspace(1) %cell
}

define i32 @main() gc "statepoint-example" {
entry:
  br label %build
build:
  %count = phi i64 [ 10, %entry ], [ %fewer, %build ]
  %rest = phi ptr addrspace(1) [ null, %entry ], [ %list, %build ]
  %list = call ptr addrspace(1) @cons(i64 %count, ptr addrspace(1) %rest)
  %fewer = sub i64 %count, 1
  %built = icmp eq i64 %fewer, 0
  br i1 %built, label %add, label %build
add:
  %cell = phi ptr addrspace(1) [ %list, %build ], [ %next, %add ]
  %sum = phi i64 [ 0, %build ], [ %total, %add ]
  %field = getelementptr i8, ptr addrspace(1) %cell, i64 8
  %number = load i64, ptr addrspace(1) %field
  %total = add i64 %sum, %number
  %next = load ptr addrspace(1), ptr addrspace(1) %cell
  %added = icmp eq ptr addrspace(1) %next, null
  br i1 %added, label %done, label %add
done:
  call void @tenure_print(i64 %total)
  ret i32 0
}
