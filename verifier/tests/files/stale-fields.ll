; Each field and each lane goes stale by itself.

%pair = type { ptr addrspace(1), i64, ptr addrspace(1) }

define %pair @both_fields_replaced(%pair %s) gc "strict" {
  %a = extractvalue %pair %s, 0
  %b = extractvalue %pair %s, 2
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %a, ptr addrspace(1) %b) ]
  %a.1 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 0)
  %b.1 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 1, i32 1)
  %s.1 = insertvalue %pair %s, ptr addrspace(1) %a.1, 0
  %s.2 = insertvalue %pair %s.1, ptr addrspace(1) %b.1, 2
  ret %pair %s.2
}

define %pair @one_field_replaced(%pair %s) gc "strict" {
  %a = extractvalue %pair %s, 0
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %a) ]
  %a.1 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 0)
  %s.1 = insertvalue %pair %s, ptr addrspace(1) %a.1, 0
  %fresh = extractvalue %pair %s.1, 0
  store i64 0, ptr addrspace(1) %fresh
  %old = extractvalue %pair %s.1, 2
  store i64 0, ptr addrspace(1) %old ; error: stale-reference
  ret %pair %s.1 ; error: stale-reference
}

define %pair @carrier_with_nulls(%pair %s) gc "strict" {
  %s.1 = insertvalue %pair %s, ptr addrspace(1) null, 0
  %s.2 = insertvalue %pair %s.1, ptr addrspace(1) null, 2
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  ret %pair %s.2
}

define void @nested([2 x %pair] %all, ptr %out) gc "strict" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %cleared = insertvalue [2 x %pair] %all, %pair zeroinitializer, 1
  %second = extractvalue [2 x %pair] %cleared, 1
  store %pair %second, ptr %out
  %first = extractvalue [2 x %pair] %cleared, 0
  store %pair %first, ptr %out ; error: stale-reference
  ret void
}

define void @lanes(<2 x ptr addrspace(1)> %v, ptr %out, i32 %i) gc "strict" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %fresh = load ptr addrspace(1), ptr %out
  %mixed = insertelement <2 x ptr addrspace(1)> %v, ptr addrspace(1) %fresh, i32 1
  %second = extractelement <2 x ptr addrspace(1)> %mixed, i32 1
  store i64 0, ptr addrspace(1) %second
  %twice = shufflevector <2 x ptr addrspace(1)> %mixed, <2 x ptr addrspace(1)> poison, <2 x i32> <i32 1, i32 1>
  store <2 x ptr addrspace(1)> %twice, ptr %out
  %swapped = shufflevector <2 x ptr addrspace(1)> %twice, <2 x ptr addrspace(1)> %mixed, <2 x i32> <i32 1, i32 2>
  store <2 x ptr addrspace(1)> %swapped, ptr %out ; error: stale-reference
  %any = extractelement <2 x ptr addrspace(1)> %mixed, i32 %i
  store i64 0, ptr addrspace(1) %any ; error: stale-reference
  ret void
}

define void @vector_from_a_scalar(ptr addrspace(1) %p, <2 x i64> %offsets) gc "strict" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %addresses = getelementptr i8, ptr addrspace(1) %p, <2 x i64> %offsets
  %second = extractelement <2 x ptr addrspace(1)> %addresses, i32 1
  store i64 0, ptr addrspace(1) %second ; error: stale-reference
  ret void
}

define i1 @exchange(ptr addrspace(1) %cell, ptr addrspace(1) %new) gc "strict" {
  %pair = cmpxchg ptr addrspace(1) %cell, ptr addrspace(1) null, ptr addrspace(1) %new seq_cst seq_cst
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %old = extractvalue { ptr addrspace(1), i1 } %pair, 0
  call void @peek(ptr addrspace(1) %old) ; error: stale-reference
  %won = extractvalue { ptr addrspace(1), i1 } %pair, 1
  ret i1 %won
}

declare void @collect()
declare void @peek(ptr addrspace(1)) "gc-leaf-function"
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)
