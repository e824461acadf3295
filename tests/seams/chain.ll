; Prints 3, 2, 1 and 9, from a list and a variable that outlive several safepoints.
define i32 @main() gc "s" {
entry:
  %local = alloca REF
  %nine = call REF @box(i64 9)
  store volatile REF %nine, ptr %local
  br label %build
build:
  %number = phi i64 [ 1, %entry ], [ %next, %build ]
  %tail = phi REF [ null, %entry ], [ %cell, %build ]
  %box = call REF @box(i64 %number)
  %cell = call REF @rt_alloc(i64 2, i64 0)
  %link = getelementptr REF, REF %cell, i64 1
  call void @rt_collect()
  store REF %box, REF %cell, !logged !{}
  store REF %tail, REF %link
  %next = add i64 %number, 1
  %has_more = icmp ult i64 %number, 3
  br i1 %has_more, label %build, label %walk
walk:
  %at = phi REF [ %cell, %build ], [ %rest, %walk ]
  %head = load REF, REF %at
  call void @show(REF %head)
  %field = getelementptr REF, REF %at, i64 1
  %rest = load REF, REF %field
  %is_last = icmp eq REF %rest, null
  br i1 %is_last, label %done, label %walk
done:
  %kept = load volatile REF, ptr %local
  call void @show(REF %kept)
  ret i32 0
}
