; Each marked line gets an error that says so, and no other line gets one.
declare void @use(ptr addrspace(1))
declare void @collect()
declare ptr @tenure.frame_roots()

define void @no_hooks(ptr %memory, ptr addrspace(1) %box) presplitcoroutine gc "statepoint-example" {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory) ; error: no way to report them
  %how = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %how, label %leave [ i8 1, label %cleanup ]
cleanup:
  call void @use(ptr addrspace(1) %box)
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

define void @never_frees(ptr %memory, ptr addrspace(1) %box) presplitcoroutine gc "statepoint" {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %how = call i8 @llvm.coro.suspend(token none, i1 true) ; error: still roots
  switch i8 %how, label %leave [ i8 1, label %cleanup ]
cleanup:
  call void @use(ptr addrspace(1) %box)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

define void @frees_twice(ptr %memory, ptr addrspace(1) %box) presplitcoroutine gc "statepoint" {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %how = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %how, label %leave [ i8 1, label %cleanup ]
cleanup:
  call void @use(ptr addrspace(1) %box)
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  %again = call ptr @llvm.coro.free(token %id, ptr %handle) ; error: no frame here
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

define void @too_late(ptr %memory, ptr %source) presplitcoroutine gc "statepoint" {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %box = load ptr addrspace(1), ptr %source ; error: is needed where neither
  %how = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %how, label %leave [ i8 1, label %cleanup ]
cleanup:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @collect()
  call void @use(ptr addrspace(1) %box)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

define void @hidden_branch(ptr %memory, ptr addrspace(1) %box) presplitcoroutine gc "statepoint" {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %how = call i8 @llvm.coro.suspend(token none, i1 true) ; error: cannot tell where
  %wide = zext i8 %how to i32
  switch i32 %wide, label %leave [ i32 1, label %cleanup ]
cleanup:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

define void @deoptimises(ptr %memory, ptr addrspace(1) %box) presplitcoroutine gc "statepoint" {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @collect() [ "deopt"(i32 1) ] ; error: needs a statepoint
  %how = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %how, label %leave [ i8 1, label %cleanup ]
cleanup:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

define void @owned_late(ptr %memory, ptr addrspace(1) %box) presplitcoroutine gc "statepoint" {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @collect()
  %roots = call ptr @tenure.frame_roots() ; error: must get its owner
  %how = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %how, label %leave [ i8 1, label %cleanup ]
cleanup:
  call void @use(ptr addrspace(1) %box)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

define void @sized_late(ptr %memory, i64 %count) presplitcoroutine gc "statepoint" {
  %boxes = alloca ptr addrspace(1), i64 %count ; error: no fixed place
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %how = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %how, label %leave [ i8 1, label %cleanup ]
cleanup:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

define void @by_value(ptr %memory, ptr byval(ptr addrspace(1)) %given) presplitcoroutine gc "statepoint" {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory) ; error: is used after a suspension
  %how = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %how, label %leave [ i8 1, label %cleanup ]
cleanup:
  %box = load ptr addrspace(1), ptr %given
  call void @use(ptr addrspace(1) %box)
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

define void @plain() gc "statepoint" {
  %roots = call ptr @tenure.frame_roots() ; error: only a coroutine
  ret void
}
