; Sums 100 array elements, reaching each by indexing null with the array's address, which it took before the loop.
; runs: polled
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_print(i64) "gc-leaf-function"

define i32 @main() gc "statepoint-example" {
entry:
  %array = call ptr addrspace(1) @rt_alloc(i64 0, i64 800)
  %last = getelementptr i64, ptr addrspace(1) %array, i64 99
  store i64 42, ptr addrspace(1) %last
  %bits = ptrtoint ptr addrspace(1) %array to i64
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %sum.next, %loop ]
  %offset = shl i64 %i, 3
  %address = add i64 %bits, %offset
  %element = getelementptr i8, ptr addrspace(1) null, i64 %address
  %n = load i64, ptr addrspace(1) %element
  %sum.next = add i64 %sum, %n
  %i.next = add i64 %i, 1
  %more = icmp ult i64 %i.next, 100
  br i1 %more, label %loop, label %done
done:
  call void @rt_print(i64 %sum.next)
  ret i32 0
}
