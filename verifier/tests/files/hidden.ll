; The bits of an address that cross a statepoint outside a reference.

define ptr addrspace(1) @through_a_global(ptr addrspace(1) %p) gc "strict" {
  %b = ptrtoint ptr addrspace(1) %p to i64
  store i64 %b, ptr @g
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %l = load i64, ptr @g
  %r = inttoptr i64 %l to ptr addrspace(1) ; error: hidden-reference
  ret ptr addrspace(1) %r
}

define i64 @in_a_lane(<2 x ptr addrspace(1)> %v) gc "strict" {
  %b = ptrtoint <2 x ptr addrspace(1)> %v to <2 x i64>
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %l = extractelement <2 x i64> %b, i32 0
  %r = inttoptr i64 %l to ptr addrspace(1) ; error: hidden-reference
  %x = load i64, ptr addrspace(1) %r
  ret i64 %x
}

define i64 @raw_pointer_in_a_slot(ptr addrspace(1) %p) gc "strict" {
  %s = alloca ptr
  %raw = addrspacecast ptr addrspace(1) %p to ptr
  store ptr %raw, ptr %s
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %l = load ptr, ptr %s
  %x = load i64, ptr %l ; error: hidden-reference
  ret i64 %x
}

define i1 @null_test_of_a_raw_pointer(ptr addrspace(1) %p) gc "strict" {
  %raw = addrspacecast ptr addrspace(1) %p to ptr
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %c = icmp eq ptr %raw, null
  ret i1 %c
}

define ptr @with_a_tag_in_the_top_bits(ptr addrspace(1) %p) gc "strict" {
  %b = ptrtoint ptr addrspace(1) %p to i64
  %u = or i64 %b, -281474976710656
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %w = and i64 %u, 281474976710655
  %r = inttoptr i64 %w to ptr ; error: hidden-reference
  ret ptr %r
}

declare void @collect()
declare void @use(ptr)
declare void @tick() "gc-leaf-function"
@g = global i64 0
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
