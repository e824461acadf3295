; Subtracts two addresses in one array, in a loop that allocates.
; runs: optimized
target datalayout = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

define void @walk(ptr addrspace(1) %a, i64 %n) noinline gc "statepoint-example" {
entry:
  %end = getelementptr i8, ptr addrspace(1) %a, i64 %n
  br label %loop

loop:
  %p = phi ptr addrspace(1) [ %a, %entry ], [ %next, %loop ]
  %a.bits = ptrtoint ptr addrspace(1) %a to i64
  %p.bits = ptrtoint ptr addrspace(1) %p to i64
  %index = sub i64 %p.bits, %a.bits
  call void @rt_print(i64 %index)
  call void @rt_collect()
  %next = getelementptr i8, ptr addrspace(1) %p, i64 8
  %more = icmp ult ptr addrspace(1) %next, %end
  br i1 %more, label %loop, label %done

done:
  ret void
}

define i32 @main() gc "statepoint-example" {
  %a = call ptr addrspace(1) @rt_alloc(i64 0, i64 24)
  call void @walk(ptr addrspace(1) %a, i64 24)
  ret i32 0
}
