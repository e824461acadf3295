; prints: 1 10 2 3 20 0
; Two generators walk one list. Each keeps a reference and a derived pointer in its frame while objects move.
; One runs to its end, and the other is destroyed early. Afterwards neither keeps anything alive.
declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64)
declare i64 @rt_live_objects()
declare ptr @malloc(i64)
declare void @free(ptr)

define ptr @each(ptr addrspace(1) %list, i64 %scale) presplitcoroutine gc "statepoint" {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %loop
loop:
  %cell = phi ptr addrspace(1) [ %list, %entry ], [ %rest, %resumed ]
  %end = icmp eq ptr addrspace(1) %cell, null
  br i1 %end, label %finished, label %yield
yield:
  %value.at = getelementptr i8, ptr addrspace(1) %cell, i64 8
  %box = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 %scale, ptr addrspace(1) %box
  %how = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %how, label %leave [ i8 0, label %resumed
                                 i8 1, label %cleanup ]
resumed:
  call void @rt_collect()
  %value = load i64, ptr addrspace(1) %value.at
  %factor = load i64, ptr addrspace(1) %box
  %scaled = mul i64 %value, %factor
  call void @rt_print(i64 %scaled)
  %rest = load ptr addrspace(1), ptr addrspace(1) %cell
  br label %loop
finished:
  %last = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %last, label %leave [ i8 1, label %cleanup ]
cleanup:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define ptr addrspace(1) @cons(i64 %value, ptr addrspace(1) %rest) noinline gc "statepoint" {
  %cell = call ptr addrspace(1) @rt_alloc(i64 1, i64 8)
  store ptr addrspace(1) %rest, ptr addrspace(1) %cell
  %value.at = getelementptr i8, ptr addrspace(1) %cell, i64 8
  store i64 %value, ptr addrspace(1) %value.at
  ret ptr addrspace(1) %cell
}

define i32 @main() gc "statepoint" {
  %c = call ptr addrspace(1) @cons(i64 3, ptr addrspace(1) null)
  %b = call ptr addrspace(1) @cons(i64 2, ptr addrspace(1) %c)
  %a = call ptr addrspace(1) @cons(i64 1, ptr addrspace(1) %b)
  %ones = call ptr @each(ptr addrspace(1) %a, i64 1)
  %tens = call ptr @each(ptr addrspace(1) %a, i64 10)
  call void @rt_collect()
  call void @llvm.coro.resume(ptr %ones)
  call void @llvm.coro.resume(ptr %tens)
  call void @rt_collect()
  call void @llvm.coro.resume(ptr %ones)
  call void @llvm.coro.resume(ptr %ones)
  call void @llvm.coro.resume(ptr %tens)
  call void @llvm.coro.destroy(ptr %ones)
  call void @llvm.coro.destroy(ptr %tens)
  call void @rt_collect()
  %live = call i64 @rt_live_objects()
  call void @rt_print(i64 %live)
  ret i32 0
}
