; Prints 155: the sum of 1 to 10, each in a frame of its own, and 100 from stack memory.
@format = private constant [5 x i8] c"%ld\0A\00"

declare ptr addrspace(1) @box(i64)
declare i32 @printf(ptr, ...) "gc-leaf-function"

define internal i64 @sum(i64 %n) gc "frametable" {
entry:
  %box = call ptr addrspace(1) @box(i64 %n)
  %is_last = icmp eq i64 %n, 0
  br i1 %is_last, label %last, label %more
last:
  ret i64 0
more:
  %less = sub i64 %n, 1
  %rest = call i64 @sum(i64 %less)
  %own = load i64, ptr addrspace(1) %box
  %sum = add i64 %rest, %own
  ret i64 %sum
}

define i32 @main() gc "frametable" {
  %local = alloca ptr addrspace(1)
  %box = call ptr addrspace(1) @box(i64 100)
  store volatile ptr addrspace(1) %box, ptr %local
  %sum = call i64 @sum(i64 10)
  %moved = load volatile ptr addrspace(1), ptr %local
  %own = load i64, ptr addrspace(1) %moved
  %all = add i64 %sum, %own
  call i32 (ptr, ...) @printf(ptr @format, i64 %all)
  ret i32 0
}
