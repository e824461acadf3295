; Stack memory is reported while it lives, and only then.

@llvm_gc_root_chain = external thread_local global ptr
@described = constant { i32, i32, [1 x ptr] } { i32 1, i32 1, [1 x ptr] [ptr @two_words] }
@two_words = constant [4 x i64] [i64 2119041025, i64 0, i64 2, i64 8]

define void @in_a_loop(i1 %again) gc "statepoint-example" {
entry:
  %local = alloca [2 x ptr addrspace(1)]
  %address = ptrtoint ptr %local to i64
  br label %loop
loop:
  %before = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  call void @llvm.lifetime.start.p0(i64 16, ptr %local)
  store [2 x ptr addrspace(1)] zeroinitializer, ptr %local
  %during = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "deopt"(i64 %address, i64 0, i64 2, i64 8, i32 2119041025) ]
  call void @llvm.lifetime.end.p0(i64 16, ptr %local)
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @after_its_end() gc "statepoint-example" {
entry:
  %local = alloca [2 x ptr addrspace(1)]
  %address = ptrtoint ptr %local to i64
  call void @llvm.lifetime.start.p0(i64 16, ptr %local)
  store [2 x ptr addrspace(1)] zeroinitializer, ptr %local
  call void @llvm.lifetime.end.p0(i64 16, ptr %local)
  %late = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "deopt"(i64 %address, i64 0, i64 2, i64 8, i32 2119041025) ] ; error: expired-root
  ret void
}

define void @alive_on_one_path(i1 %test) gc "statepoint-example" {
entry:
  %local = alloca [2 x ptr addrspace(1)]
  %address = ptrtoint ptr %local to i64
  br i1 %test, label %begin, label %join
begin:
  call void @llvm.lifetime.start.p0(i64 16, ptr %local)
  store [2 x ptr addrspace(1)] zeroinitializer, ptr %local
  br label %join
join:
  %unsure = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "deopt"(i64 %address, i64 0, i64 2, i64 8, i32 2119041025) ] ; error: expired-root
  ret void
}

define void @nulled_before_its_start() gc "statepoint-example" {
entry:
  %local = alloca [2 x ptr addrspace(1)]
  %address = ptrtoint ptr %local to i64
  store [2 x ptr addrspace(1)] zeroinitializer, ptr %local
  call void @llvm.lifetime.start.p0(i64 16, ptr %local)
  store ptr addrspace(1) null, ptr %local
  %early = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "deopt"(i64 %address, i64 0, i64 2, i64 8, i32 2119041025) ] ; error: uninitialized-root
  ret void
}

define ptr addrspace(1) @left_out_while_alive(ptr addrspace(1) %object) gc "statepoint-example" {
entry:
  %local = alloca [2 x ptr addrspace(1)]
  %address = ptrtoint ptr %local to i64
  call void @llvm.lifetime.start.p0(i64 16, ptr %local)
  store [2 x ptr addrspace(1)] zeroinitializer, ptr %local
  store ptr addrspace(1) %object, ptr %local
  %first = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "deopt"(i64 %address, i64 0, i64 2, i64 8, i32 2119041025) ]
  %second = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %loaded = load ptr addrspace(1), ptr %local ; error: unreported-slot
  call void @llvm.lifetime.end.p0(i64 16, ptr %local)
  ret ptr addrspace(1) %loaded
}

define void @cell_outlives_it() "tenure-format"="1" "tenure-strategy"="shadow" gc "shadow-stack" {
entry:
  %local = alloca [2 x ptr addrspace(1)]
  %frame = alloca { ptr, ptr, ptr }
  %map = getelementptr i8, ptr %frame, i64 8
  %cell = getelementptr i8, ptr %frame, i64 16
  %chain = call ptr @tenure_root_chain()
  %caller = load ptr, ptr %chain
  store ptr %caller, ptr %frame
  store ptr @described, ptr %map
  store ptr null, ptr %cell
  store ptr %frame, ptr %chain
  call void @collect()
  call void @llvm.lifetime.start.p0(i64 16, ptr %local)
  store [2 x ptr addrspace(1)] zeroinitializer, ptr %local
  store ptr %local, ptr %cell
  call void @collect()
  call void @llvm.lifetime.end.p0(i64 16, ptr %local)
  call void @collect() ; error: expired-root
  %now = call ptr @tenure_root_chain()
  store ptr %caller, ptr %now
  ret void
}

define ptr addrspace(1) @cell_emptied_too_soon(ptr addrspace(1) %object) "tenure-format"="1" "tenure-strategy"="shadow" gc "shadow-stack" {
entry:
  %local = alloca [2 x ptr addrspace(1)]
  %frame = alloca { ptr, ptr, ptr }
  %map = getelementptr i8, ptr %frame, i64 8
  %cell = getelementptr i8, ptr %frame, i64 16
  %chain = call ptr @tenure_root_chain()
  %caller = load ptr, ptr %chain
  store ptr %caller, ptr %frame
  store ptr @described, ptr %map
  store ptr null, ptr %cell
  store ptr %frame, ptr %chain
  call void @llvm.lifetime.start.p0(i64 16, ptr %local)
  store [2 x ptr addrspace(1)] zeroinitializer, ptr %local
  store ptr %local, ptr %cell
  store ptr addrspace(1) %object, ptr %local
  store ptr null, ptr %cell
  call void @collect()
  %loaded = load ptr addrspace(1), ptr %local ; error: unreported-slot
  call void @llvm.lifetime.end.p0(i64 16, ptr %local)
  %now = call ptr @tenure_root_chain()
  store ptr %caller, ptr %now
  ret ptr addrspace(1) %loaded
}

declare void @collect()
declare ptr @tenure_root_chain() "gc-leaf-function"
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
