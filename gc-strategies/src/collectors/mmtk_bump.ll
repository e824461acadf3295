  ; Takes %size bytes of this thread's buffer, at %at, or goes to %slow.
  %buffer = load ptr, ptr $buffer
  %limit.at = getelementptr i8, ptr %buffer, i64 8
  %cursor = load i64, ptr %buffer
  %limit = load i64, ptr %limit.at
  %end = add i64 %cursor, %size
  %fits = icmp ule i64 %end, %limit
  br i1 %fits, label %fast, label %slow, !prof !0
fast:
  store i64 %end, ptr %buffer
  %at = inttoptr i64 %cursor to ptr
  %ahead = getelementptr i8, ptr %at, i64 4096
  call void @llvm.prefetch.p0(ptr %ahead, i32 0, i32 3, i32 1)
