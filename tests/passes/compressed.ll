; run: lower --check

; [narrow] 1 select
define ptr addrspace(1) @may_be_null(ptr addrspace(5) %narrow) gc "moving" {
  %wide = addrspacecast ptr addrspace(5) %narrow to ptr addrspace(1)
  ret ptr addrspace(1) %wide
}

; [narrow] 0 select
define ptr addrspace(5) @declared(ptr addrspace(1) nonnull %wide) gc "moving" {
  %narrow = addrspacecast ptr addrspace(1) %wide to ptr addrspace(5)
  ret ptr addrspace(5) %narrow
}

; [narrow] 0 select
define i64 @tested(ptr addrspace(5) %narrow) gc "moving" {
  %empty = icmp eq ptr addrspace(5) %narrow, null
  br i1 %empty, label %none, label %some
some:
  %n = load i64, ptr addrspace(5) %narrow
  ret i64 %n
none:
  ret i64 0
}

; [narrow] 0 @base
define ptr addrspace(5) @there_and_back(ptr addrspace(5) %narrow) gc "moving" {
  %wide = addrspacecast ptr addrspace(5) %narrow to ptr addrspace(1)
  %again = addrspacecast ptr addrspace(1) %wide to ptr addrspace(5)
  ret ptr addrspace(5) %again
}

; [narrow] store i32 %narrow .. @mark(ptr addrspace(1) %object, ptr addrspace(1) %field, ptr addrspace(1) %value)
define void @has_its_barrier(ptr addrspace(1) %object, ptr addrspace(1) %value) gc "moving" {
  %field = getelementptr i8, ptr addrspace(1) %object, i64 4
  %narrow = addrspacecast ptr addrspace(1) %value to ptr addrspace(5)
  store ptr addrspace(5) %narrow, ptr addrspace(1) %field
  ret void
}
