; prints: 4 | 1 2 | 4 | 2 | 30 | 2 | 0
; Frames that objects own. Each holds its owner and a box, and one holds another owner too.
declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64)
declare i64 @rt_live_objects()
declare ptr @malloc(i64)
declare void @free(ptr)
declare void @tenure_own_frame(ptr addrspace(1), ptr, ptr) "gc-leaf-function"
declare ptr @tenure.frame_roots()
declare void @tenure.keep_alive(ptr addrspace(1))

; Each resumption first resumes `%inner`, if there is one, and then prints the number.
define void @count(ptr addrspace(1) %owner, ptr addrspace(1) %inner, i64 %n) presplitcoroutine gc "statepoint" {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %roots = call ptr @tenure.frame_roots()
  call void @tenure_own_frame(ptr addrspace(1) %owner, ptr %roots, ptr %memory)
  store ptr %handle, ptr addrspace(1) %owner
  %box = call ptr addrspace(1) @rt_alloc(i64 0, i64 16)
  %number = getelementptr i64, ptr addrspace(1) %box, i64 1
  store i64 %n, ptr addrspace(1) %number
  br label %wait
wait:
  %how = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %how, label %leave [ i8 0, label %resumed
                                 i8 1, label %cleanup ]
resumed:
  call void @rt_collect()
  %alone = icmp eq ptr addrspace(1) %inner, null
  br i1 %alone, label %print, label %nested
nested:
  call void @resume(ptr addrspace(1) %inner)
  br label %print
print:
  %value = load i64, ptr addrspace(1) %number
  call void @rt_print(i64 %value)
  br label %wait
cleanup:
  call void @tenure_own_frame(ptr addrspace(1) %owner, ptr null, ptr null)
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

; It runs to its end at once and is never destroyed, so the optimiser drops its only branch.
define void @eager(ptr addrspace(1) %owner) presplitcoroutine gc "statepoint" {
entry:
  %promise = alloca ptr addrspace(1)
  %id = call token @llvm.coro.id(i32 0, ptr %promise, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %roots = call ptr @tenure.frame_roots()
  call void @tenure_own_frame(ptr addrspace(1) %owner, ptr %roots, ptr %memory)
  %result = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store ptr addrspace(1) %result, ptr %promise
  %how = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %how, label %leave [ i8 0, label %never ]
never:
  unreachable
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

define ptr addrspace(1) @start(ptr addrspace(1) %inner, i64 %n) gc "statepoint" {
  %owner = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  call void @count(ptr addrspace(1) %owner, ptr addrspace(1) %inner, i64 %n)
  ret ptr addrspace(1) %owner
}

define void @resume(ptr addrspace(1) %owner) gc "statepoint" {
  %handle = load ptr, ptr addrspace(1) %owner
  call void @llvm.coro.resume(ptr %handle)
  call void @tenure.keep_alive(ptr addrspace(1) %owner)
  ret void
}

define void @print_live() gc "statepoint" {
  call void @rt_collect()
  %live = call i64 @rt_live_objects()
  call void @rt_print(i64 %live)
  ret void
}

define i32 @main() gc "statepoint" {
  %inner = call ptr addrspace(1) @start(ptr addrspace(1) null, i64 1)
  %outer = call ptr addrspace(1) @start(ptr addrspace(1) %inner, i64 2)
  call void @print_live()
  call void @resume(ptr addrspace(1) %outer)
  call void @print_live()
  call void @tenure.keep_alive(ptr addrspace(1) %outer)
  ; Those two are abandoned, and this one is destroyed.
  %last = call ptr addrspace(1) @start(ptr addrspace(1) null, i64 30)
  call void @print_live()
  call void @resume(ptr addrspace(1) %last)
  %handle = load ptr, ptr addrspace(1) %last
  call void @llvm.coro.destroy(ptr %handle)
  call void @tenure.keep_alive(ptr addrspace(1) %last)
  %task = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  call void @eager(ptr addrspace(1) %task)
  call void @print_live()
  call void @tenure.keep_alive(ptr addrspace(1) %task)
  call void @print_live()
  ret i32 0
}
