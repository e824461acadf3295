define void @clears(ptr addrspace(1) %array) gc "polled" {
entry:
  %raw = addrspacecast ptr addrspace(1) %array to ptr ; error: across a poll
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %element = getelementptr i64, ptr %raw, i64 %index
  store i64 0, ptr %element
  %next = add i64 %index, 1
  %more = icmp ult i64 %next, 1000
  br i1 %more, label %loop, label %done
done:
  ret void
}
