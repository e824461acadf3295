; Bytes of an object that wait out a safepoint on the stack.

define void @out_and_back(ptr addrspace(1) %from, ptr addrspace(1) %to) gc "strict" {
  %bytes = alloca [16 x i8], align 8
  call void @llvm.memcpy.p0.p1.i64(ptr %bytes, ptr addrspace(1) %from, i64 16, i1 false)
  call void @collect()
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %to, ptr %bytes, i64 16, i1 false) ; error: untyped-copy
  ret void
}

define void @through_a_second_buffer(ptr addrspace(1) %from, ptr addrspace(1) %to, i64 %n) gc "strict" {
  %first = alloca i8, i64 %n
  %second = alloca { [64 x i8] }
  call void @llvm.memcpy.p0.p1.i64(ptr %first, ptr addrspace(1) %from, i64 %n, i1 false)
  call void @collect()
  call void @llvm.memmove.p0.p0.i64(ptr %second, ptr %first, i64 %n, i1 false)
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %to, ptr %second, i64 %n, i1 false) ; error: untyped-copy
  ret void
}

define void @with_no_safepoint_between(ptr addrspace(1) %from, ptr addrspace(1) %to) gc "strict" {
  %bytes = alloca [16 x i8], align 8
  call void @collect()
  call void @llvm.memcpy.p0.p1.i64(ptr %bytes, ptr addrspace(1) %from, i64 16, i1 false)
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %to, ptr %bytes, i64 16, i1 false)
  call void @collect()
  ret void
}

define void @typed(ptr addrspace(1) %from, ptr addrspace(1) %to) gc "strict" {
  %record = alloca { ptr addrspace(1), double }
  call void @llvm.memcpy.p0.p1.i64(ptr %record, ptr addrspace(1) %from, i64 16, i1 false)
  call void @collect()
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %to, ptr %record, i64 16, i1 false)
  ret void
}

define void @never_copied_back(ptr addrspace(1) %from, ptr addrspace(1) %to, ptr %raw) gc "strict" {
  %bytes = alloca [16 x i8], align 8
  call void @llvm.memcpy.p0.p1.i64(ptr %bytes, ptr addrspace(1) %from, i64 16, i1 false)
  call void @use(ptr %bytes)
  call void @llvm.memcpy.p0.p0.i64(ptr %bytes, ptr %raw, i64 16, i1 false)
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %to, ptr %bytes, i64 16, i1 false)
  ret void
}

declare void @collect()
declare void @use(ptr)
