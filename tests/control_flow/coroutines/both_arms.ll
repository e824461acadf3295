; prints: 7 -7 0
; Both arms of a branch begin with a suspension, which the optimiser would like to hoist.
declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64)
declare i64 @rt_live_objects()
declare ptr @malloc(i64)
declare void @free(ptr)

define ptr @signed(ptr addrspace(1) %box, i1 %is_positive) presplitcoroutine gc "statepoint" {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br i1 %is_positive, label %one, label %other
one:
  %first = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %first, label %leave [ i8 0, label %positive
                                   i8 1, label %cleanup ]
other:
  %second = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %second, label %leave [ i8 0, label %negative
                                    i8 1, label %cleanup ]
positive:
  %value = load i64, ptr addrspace(1) %box
  call void @rt_print(i64 %value)
  br label %cleanup
negative:
  call void @rt_collect()
  %again = load i64, ptr addrspace(1) %box
  %negated = sub i64 0, %again
  call void @rt_print(i64 %negated)
  br label %cleanup
cleanup:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define i32 @main() gc "statepoint" {
  %box = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 7, ptr addrspace(1) %box
  %plus = call ptr @signed(ptr addrspace(1) %box, i1 true)
  %minus = call ptr @signed(ptr addrspace(1) %box, i1 false)
  call void @rt_collect()
  call void @llvm.coro.resume(ptr %plus)
  call void @llvm.coro.resume(ptr %minus)
  call void @rt_collect()
  %live = call i64 @rt_live_objects()
  call void @rt_print(i64 %live)
  ret i32 0
}
