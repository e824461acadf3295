; Accesses that would miss their barriers.

%pair = type { ptr addrspace(1), i64 }
@text = constant [8 x i8] c"literal\00"

define void @between_objects(ptr addrspace(1) %to, ptr addrspace(1) %from) gc "remembering" {
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %to, ptr addrspace(1) %from, i64 16, i1 false) ; error: copy-without-barrier
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %to, ptr addrspace(1) %from, i64 16, i1 false), !tenure.data !{}
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %to, ptr addrspace(1) %from, i64 4, i1 false)
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %to, ptr @text, i64 8, i1 false)
  ret void
}

define void @from_typed_stack_memory(ptr addrspace(1) %to, ptr byval(%pair) %from) gc "remembering" {
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %to, ptr %from, i64 16, i1 false)
  ret void
}

define void @out_of_the_heap(ptr %to, ptr addrspace(1) %from) gc "load-barrier" {
  call void @llvm.memcpy.p0.p1.i64(ptr %to, ptr addrspace(1) %from, i64 16, i1 false) ; error: copy-without-barrier
  ret void
}

define void @into_an_object_in_the_frame(ptr addrspace(1) %from) gc "load-barrier" {
  %local = alloca %pair
  %to = addrspacecast ptr %local to ptr addrspace(1)
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %to, ptr addrspace(1) %from, i64 16, i1 false) ; error: copy-without-barrier
  ret void
}

define ptr addrspace(1) @as_an_integer(ptr addrspace(1) %object, i64 %word) gc "remembering" {
  store i64 %word, ptr addrspace(1) %object ; error: hidden-reference
  %field = load ptr addrspace(1), ptr addrspace(1) %object
  ret ptr addrspace(1) %field
}

define void @without_a_clause(ptr addrspace(1) %object, ptr addrspace(1) %value) {
  store ptr addrspace(1) %value, ptr addrspace(1) %object ; error: unmanaged-function
  ret void
}

define void @cleared_without_a_clause(ptr addrspace(1) %object) {
  %field = getelementptr %pair, ptr addrspace(1) %object, i32 0, i32 0
  store atomic i64 0, ptr addrspace(1) %field release, align 8 ; error: unmanaged-function
  ret void
}

define void @pattern(ptr addrspace(1) %a, ptr addrspace(1) %v, i64 %n) gc "card-marking" {
  call void @llvm.experimental.memset.pattern.p1.p1.i64(ptr addrspace(1) %a, ptr addrspace(1) %v, i64 %n, i1 false) ; error: cannot-lower
  ret void
}

define void @strided(ptr addrspace(1) %a, <2 x ptr addrspace(1)> %v) gc "card-marking" {
  call void @llvm.experimental.vp.strided.store.v2p1.p1.i64(<2 x ptr addrspace(1)> %v, ptr addrspace(1) %a, i64 16, <2 x i1> <i1 true, i1 true>, i32 2) ; error: cannot-lower
  ret void
}

define void @across_a_safepoint(ptr addrspace(1) %a, ptr addrspace(1) %b, i64 %n) gc "card-marking" {
  call void @llvm.memcpy.element.unordered.atomic.p1.p1.i64(ptr addrspace(1) align 8 %a, ptr addrspace(1) align 8 %b, i64 %n, i32 8) ; error: cannot-lower
  ret void
}
