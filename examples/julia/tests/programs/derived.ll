; prints: 10 20 10 20 30
; A merge of derived pointers keeps whichever object it is in, and never roots the stack.

define void @walk(ptr addrspace(11) %lent) {
entry:
  %first = call ptr addrspace(10) @box(i64 10)
  %start = addrspacecast ptr addrspace(10) %first to ptr addrspace(11)
  br label %loop
loop:
  %at = phi ptr addrspace(11) [ %start, %entry ], [ %next, %loop ]
  %trip = phi i64 [ 0, %entry ], [ %more, %loop ]
  %fresh = call ptr addrspace(10) @box(i64 10)
  call void @collect()
  %number = load i64, ptr addrspace(11) %at
  call void @print(i64 %number)
  %in_fresh = addrspacecast ptr addrspace(10) %fresh to ptr addrspace(11)
  %is_odd = trunc i64 %trip to i1
  %next = select i1 %is_odd, ptr addrspace(11) %in_fresh, ptr addrspace(11) %lent
  %more = add i64 %trip, 1
  %is_done = icmp eq i64 %more, 4
  br i1 %is_done, label %done, label %loop
done:
  ret void
}

define i32 @main() {
  %local = alloca [2 x i64]
  store i64 -1, ptr %local
  %second = getelementptr i64, ptr %local, i64 1
  store i64 20, ptr %second
  %lent = addrspacecast ptr %second to ptr addrspace(11)
  call void @walk(ptr addrspace(11) %lent)
  %box = call ptr addrspace(10) @box(i64 30)
  %cell = call ptr addrspace(10) @cell(ptr addrspace(10) %box)
  %inner = load ptr addrspace(10), ptr addrspace(10) %cell, !invariant.load !{}
  call void @julia.safepoint(ptr @task)
  %other = call ptr addrspace(10) @box(i64 0)
  call void @print_box(ptr addrspace(10) %inner)
  ret i32 0
}
