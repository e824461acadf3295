declare ptr addrspace(1) @alloc()
declare void @print(i64)

define i64 @twice(i64 %n) gc "lang" {
  %doubled = add i64 %n, %n
  ret i64 %doubled
}

define ptr addrspace(1) @cons(ptr addrspace(1) %tail) gc "lang" {
  %cell = call ptr addrspace(1) @alloc()
  store ptr addrspace(1) %tail, ptr addrspace(1) %cell
  ret ptr addrspace(1) %cell
}

define void @"<script>"(ptr addrspace(1) %owner, ptr addrspace(1) %"a&b", i64 %n) gc "lang" {
entry:
  %field = getelementptr i8, ptr addrspace(1) %owner, i64 8
  %list = call ptr addrspace(1) @cons(ptr addrspace(1) null)
  store ptr addrspace(1) %list, ptr addrspace(1) %field
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %shown = call i64 @twice(i64 %i)
  call void @print(i64 %shown)
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  store ptr addrspace(1) null, ptr addrspace(1) %"a&b"
  ret void
}
