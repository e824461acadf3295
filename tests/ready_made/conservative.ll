; Across each collection, only an address far outside the object is used. The loop runs once, and
; keeps llc from computing that address later.
declare ptr addrspace(1) @new_object(i64) "gc-leaf-function"
declare void @print(i64) "gc-leaf-function"
declare void @collect()

; Volatile, so that llc cannot see that the two offsets cancel.
@away = global i64 1000000
@back = global i64 -999984

define void @survive(i64 %number) gc "conservative" {
entry:
  %object = call ptr addrspace(1) @new_object(i64 %number)
  %away = load volatile i64, ptr @away
  %outside = getelementptr i8, ptr addrspace(1) %object, i64 %away
  br label %wait
wait:
  %round = phi i64 [ 0, %entry ], [ %next.round, %wait ]
  %cursor = phi ptr addrspace(1) [ %outside, %entry ], [ %next.cursor, %wait ]
  call void @collect()
  %step = load volatile i64, ptr @back
  %next.cursor = getelementptr i8, ptr addrspace(1) %cursor, i64 %step
  %next.round = add i64 %round, %step
  %again = icmp eq i64 %next.round, 0
  br i1 %again, label %wait, label %done
done:
  %survivor = load i64, ptr addrspace(1) %next.cursor
  call void @print(i64 %survivor)
  ret void
}

define i32 @program() gc "conservative" {
  call void @survive(i64 1)
  call void @survive(i64 2)
  ret i32 0
}
