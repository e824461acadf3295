; gc: always-tagged
; Tested arithmetic as the optimiser leaves it: computed first, and chosen afterwards.

declare ptr addrspace(1) @tenure_alloc(i64, i64)
declare void @tenure_collect()
declare void @tenure_print(i64)

define void @show(ptr addrspace(1) %value) noinline {
  call void @tenure_collect()
  %bits = ptrtoint ptr addrspace(1) %value to i64
  %tag = and i64 %bits, 7
  %is.number = icmp eq i64 %tag, 0
  br i1 %is.number, label %number, label %object
number:
  %integer = ashr i64 %bits, 3
  call void @tenure_print(i64 %integer)
  ret void
object:
  %fields = getelementptr i8, ptr addrspace(1) %value, i64 -1
  %field = load i64, ptr addrspace(1) %fields
  call void @tenure_print(i64 %field)
  ret void
}

; The second choice tests the result of the first.
define void @twice(ptr addrspace(1) %value, ptr addrspace(1) %other) noinline {
  %bits = ptrtoint ptr addrspace(1) %value to i64
  %tag = and i64 %bits, 7
  %is.number = icmp eq i64 %tag, 0
  %payload = and i64 %bits, -8
  %less = add i64 %payload, -8
  %less.value = inttoptr i64 %less to ptr addrspace(1)
  %first = select i1 %is.number, ptr addrspace(1) %less.value, ptr addrspace(1) %value
  %first.bits = ptrtoint ptr addrspace(1) %first to i64
  %first.tag = and i64 %first.bits, 7
  %first.is.number = icmp eq i64 %first.tag, 0
  %least = add i64 %first.bits, -16
  %least.value = inttoptr i64 %least to ptr addrspace(1)
  %second = select i1 %first.is.number, ptr addrspace(1) %least.value, ptr addrspace(1) %other
  call void @show(ptr addrspace(1) %second)
  ret void
}

; The other value is never chosen.
define void @always(i64 %trips, ptr addrspace(1) %other) noinline {
entry:
  br label %loop
loop:
  %left = phi i64 [ %trips, %entry ], [ %left.next, %loop ]
  %value = phi ptr addrspace(1) [ inttoptr (i64 8 to ptr addrspace(1)), %entry ], [ %next, %loop ]
  %bits = ptrtoint ptr addrspace(1) %value to i64
  %tag = and i64 %bits, 7
  %is.number = icmp eq i64 %tag, 0
  %more = add i64 %bits, 8
  %more.value = inttoptr i64 %more to ptr addrspace(1)
  %next = select i1 %is.number, ptr addrspace(1) %more.value, ptr addrspace(1) %other
  call void @show(ptr addrspace(1) %next)
  %left.next = sub i64 %left, 1
  %goes.on = icmp ne i64 %left.next, 0
  br i1 %goes.on, label %loop, label %done
done:
  ret void
}

define i32 @main() {
  %fields = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8)
  store i64 42, ptr addrspace(1) %fields
  %object = getelementptr i8, ptr addrspace(1) %fields, i64 1
  call void @twice(ptr addrspace(1) inttoptr (i64 80 to ptr addrspace(1)), ptr addrspace(1) %object)
  call void @twice(ptr addrspace(1) %object, ptr addrspace(1) %object)
  call void @always(i64 2, ptr addrspace(1) %object)
  ret i32 0
}
