; Pointers of a derived space meet in a loop, and are read after collections.
; runs: derived lent-derived

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

define ptr addrspace(1) @box(i64 %number) gc "statepoint-example" {
  %box = call ptr addrspace(1) @rt_alloc(i64 0, i64 16)
  %field = getelementptr i8, ptr addrspace(1) %box, i64 8
  store i64 %number, ptr addrspace(1) %field
  ret ptr addrspace(1) %box
}

define i32 @main() gc "statepoint-example" {
entry:
  %first = call ptr addrspace(1) @box(i64 7)
  %start = addrspacecast ptr addrspace(1) %first to ptr addrspace(2)
  %start.field = getelementptr i8, ptr addrspace(2) %start, i64 8
  br label %loop
loop:
  %at = phi ptr addrspace(2) [ %start.field, %entry ], [ %next, %loop ]
  %trip = phi i64 [ 0, %entry ], [ %more, %loop ]
  %fresh = call ptr addrspace(1) @box(i64 %trip)
  call void @rt_collect()
  %number = load i64, ptr addrspace(2) %at
  call void @rt_print(i64 %number)
  %cast = addrspacecast ptr addrspace(1) %fresh to ptr addrspace(2)
  %field = getelementptr i8, ptr addrspace(2) %cast, i64 8
  %is_odd = trunc i64 %trip to i1
  %next = select i1 %is_odd, ptr addrspace(2) %field, ptr addrspace(2) %at
  %more = add i64 %trip, 1
  %is_done = icmp eq i64 %more, 4
  br i1 %is_done, label %done, label %loop
done:
  ret i32 0
}
