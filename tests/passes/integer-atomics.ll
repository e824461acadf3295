; run: lower --check
; Clang's `__sync` builtins, which move references as integers.
%node = type { ptr addrspace(1), i64 }

; [generational] @before( .. store atomic ptr addrspace(1) null
define void @releases(ptr addrspace(1) %node) gc "plain" {
  %next = getelementptr %node, ptr addrspace(1) %node, i32 0, i32 0
  store atomic i64 0, ptr addrspace(1) %next release, align 8
  ret void
}

; [copying] @before( .. atomicrmw xchg ptr addrspace(1) %next, ptr addrspace(1) null .. @loaded(
; [copying] 0 inttoptr
define ptr addrspace(1) @takes(ptr addrspace(1) %node) gc "plain" {
  %next = getelementptr %node, ptr addrspace(1) %node, i32 0, i32 0
  %bits = atomicrmw xchg ptr addrspace(1) %next, i64 0 seq_cst
  %old = inttoptr i64 %bits to ptr addrspace(1)
  ret ptr addrspace(1) %old
}

; The optimiser has left no type, but the load shows what the field is.
; [generational moving] cmpxchg ptr addrspace(1) %field, ptr addrspace(1) %old, ptr addrspace(1) %new .. icmp eq i64
; [generational] 1 @after(
define i1 @replaces(ptr addrspace(1) %object, ptr addrspace(1) %new) gc "plain" {
  %field = getelementptr i8, ptr addrspace(1) %object, i64 8
  %old = load ptr addrspace(1), ptr addrspace(1) %field
  %expected = ptrtoint ptr addrspace(1) %old to i64
  %bits = ptrtoint ptr addrspace(1) %new to i64
  %outcome = cmpxchg ptr addrspace(1) %field, i64 %expected, i64 %bits seq_cst seq_cst
  %found = extractvalue { i64, i1 } %outcome, 0
  %same = icmp eq i64 %found, %expected
  ret i1 %same
}

; [generational] 0 call void @
; [generational] 1 store atomic i64 0
define void @unlocks(ptr addrspace(1) %node) gc "plain" {
  %lock = getelementptr %node, ptr addrspace(1) %node, i32 0, i32 1
  store atomic i64 0, ptr addrspace(1) %lock release, align 8
  ret void
}
