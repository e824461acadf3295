@thread = global i64 5

define void @poll(i64 %parameter, ptr %self, ptr %global, i64 %constant) {
  %a = load i64, ptr %self
  %b = load i64, ptr %global
  %sum = add i64 %a, %b
  call void @rt_print(i64 %parameter)
  call void @rt_print(i64 %sum)
  call void @rt_print(i64 %constant)
  call void @rt_collect()
  ret void
}

define void @spin(i64 %count, ptr swiftself %self, REF %box) gc "s" {
entry:
  br label %loop
loop:
  %left = phi i64 [ %count, %entry ], [ %fewer, %loop ]
  call void @show(REF %box)
  %fewer = sub i64 %left, 1
  %is_done = icmp eq i64 %fewer, 0
  br i1 %is_done, label %done, label %loop
done:
  ret void
}

define i32 @main() gc "s" {
  %self = alloca i64
  store i64 30, ptr %self
  %box = call REF @box(i64 7)
  call void @spin(i64 2, ptr swiftself %self, REF %box)
  call void @show(REF %box)
  ret i32 0
}
