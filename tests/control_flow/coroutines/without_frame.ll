; prints: 3 | 1 2 4 | 3 | 0 0
; References that a coroutine needs before its frame exists, after it is freed, and for its result.
declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64)
declare i64 @rt_live_objects()
declare i64 @rt_added_runs()
declare ptr @malloc(i64)
declare void @free(ptr)

@handle = global ptr null

define ptr addrspace(1) @box(i64 %n) noinline gc "statepoint" {
  %box = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 %n, ptr addrspace(1) %box
  ret ptr addrspace(1) %box
}

define void @show(ptr addrspace(1) %box) noinline gc "statepoint" {
  call void @rt_collect()
  %n = load i64, ptr addrspace(1) %box
  call void @rt_print(i64 %n)
  ret void
}

define void @release(ptr %frame, ptr addrspace(1) %allocator) noinline gc "statepoint" {
  call void @free(ptr %frame)
  call void @show(ptr addrspace(1) %allocator)
  ret void
}

define ptr addrspace(1) @start(<2 x ptr addrspace(1)> %pair, ptr addrspace(1) %allocator) presplitcoroutine gc "statepoint" {
entry:
  %cell = alloca ptr addrspace(1)
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %result = call ptr addrspace(1) @box(i64 3)
  %second = extractelement <2 x ptr addrspace(1)> %pair, i32 1
  store volatile ptr addrspace(1) %second, ptr %cell
  call void @rt_collect()
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  store ptr %handle, ptr @handle
  call void @rt_collect()
  %how = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %how, label %leave [ i8 0, label %resumed
                                 i8 1, label %cleanup ]
resumed:
  %first = extractelement <2 x ptr addrspace(1)> %pair, i32 0
  call void @show(ptr addrspace(1) %first)
  %kept = load volatile ptr addrspace(1), ptr %cell
  call void @show(ptr addrspace(1) %kept)
  br label %cleanup
cleanup:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @release(ptr %frame, ptr addrspace(1) %allocator)
  br label %leave
leave:
  %given = phi ptr addrspace(1) [ %result, %entry ], [ null, %cleanup ]
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  call void @show(ptr addrspace(1) %given)
  ret ptr addrspace(1) %given
}

define i32 @main() gc "statepoint" {
  %one = call ptr addrspace(1) @box(i64 1)
  %two = call ptr addrspace(1) @box(i64 2)
  %allocator = call ptr addrspace(1) @box(i64 4)
  %half = insertelement <2 x ptr addrspace(1)> zeroinitializer, ptr addrspace(1) %one, i32 0
  %pair = insertelement <2 x ptr addrspace(1)> %half, ptr addrspace(1) %two, i32 1
  %result = call ptr addrspace(1) @start(<2 x ptr addrspace(1)> %pair, ptr addrspace(1) %allocator)
  call void @rt_collect()
  %handle = load ptr, ptr @handle
  call void @llvm.coro.resume(ptr %handle)
  call void @show(ptr addrspace(1) %result)
  call void @rt_collect()
  %live = call i64 @rt_live_objects()
  call void @rt_print(i64 %live)
  %runs = call i64 @rt_added_runs()
  call void @rt_print(i64 %runs)
  ret i32 0
}
