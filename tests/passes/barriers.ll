; run: lower --check
; [copying] 3 @before(
; [copying] store i64 .. i64 8 .. i64 16 .. i64 24
define void @aggregate(ptr addrspace(1) %object, { i64, ptr addrspace(1), <2 x ptr addrspace(1)> } %value) gc "plain" {
  %packed = getelementptr i8, ptr addrspace(1) %object, i64 32
  store { i64, ptr addrspace(1), <2 x ptr addrspace(1)> } %value, ptr addrspace(1) %packed
  ret void
}

; [copying] @before(ptr addrspace(1) %object, ptr addrspace(1) %field, ptr addrspace(1) %new) .. atomicrmw .. @after( .. @loaded(
define ptr addrspace(1) @swaps(ptr addrspace(1) %object, ptr addrspace(1) %new) gc "plain" {
  %field = getelementptr i8, ptr addrspace(1) %object, i64 8
  %old = atomicrmw xchg ptr addrspace(1) %field, ptr addrspace(1) %new seq_cst
  ret ptr addrspace(1) %old
}

; [copying] @before( .. load atomic .. @loaded( .. cmpxchg .. select .. @after(
define i1 @compares(ptr addrspace(1) %object, ptr addrspace(1) %old, ptr addrspace(1) %new) gc "plain" {
  %outcome = cmpxchg ptr addrspace(1) %object, ptr addrspace(1) %old, ptr addrspace(1) %new seq_cst seq_cst
  %stored = extractvalue { ptr addrspace(1), i1 } %outcome, 1
  ret i1 %stored
}

; [copying] %base.1 = select i1 %test, ptr addrspace(1) %left, ptr addrspace(1) %right .. @after(ptr addrspace(1) %base.1
define void @either(i1 %test, ptr addrspace(1) %left, ptr addrspace(1) %right, ptr addrspace(1) %value) gc "plain" {
  %field = getelementptr i8, ptr addrspace(1) %left, i64 8
  %slot = select i1 %test, ptr addrspace(1) %field, ptr addrspace(1) %right
  store ptr addrspace(1) %value, ptr addrspace(1) %slot
  ret void
}

; [copying] zext .. @copying(ptr addrspace(1) %object, ptr addrspace(1) %elements .. @llvm.memset
define void @fills(ptr addrspace(1) %object, i32 %size) gc "plain" {
  %elements = getelementptr i8, ptr addrspace(1) %object, i64 8
  call void @llvm.memset.p1.i32(ptr addrspace(1) %elements, i8 0, i32 %size, i1 false)
  ret void
}

@root = global ptr addrspace(1) null

; [copying] 0 call
define ptr addrspace(1) @unmanaged(ptr addrspace(1) %value) gc "plain" {
  %old = load ptr addrspace(1), ptr @root
  store ptr addrspace(1) %value, ptr @root
  ret ptr addrspace(1) %old
}

declare void @llvm.memset.p1.i32(ptr addrspace(1), i8, i32, i1)
