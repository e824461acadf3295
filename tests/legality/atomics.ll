; An exchange of integers moves references only where the place is shown to hold one.

%node = type { ptr addrspace(1), i64 }
@head = global ptr addrspace(1) null
@number = global i64 0
@nodes = external global [4 x %node]

define void @exchanges(ptr addrspace(1) %node, ptr addrspace(1) %slot) gc "strict" {
  %bits = ptrtoint ptr addrspace(1) %node to i64
  %next = getelementptr %node, ptr addrspace(1) %node, i32 0, i32 0
  %count = getelementptr %node, ptr addrspace(1) %node, i32 0, i32 1
  atomicrmw xchg ptr addrspace(1) %next, i64 %bits seq_cst
  atomicrmw xchg ptr @head, i64 %bits seq_cst
  atomicrmw xchg ptr addrspace(1) %count, i64 %bits seq_cst ; error: hidden-reference
  atomicrmw xchg ptr @number, i64 %bits seq_cst ; error: hidden-reference
  atomicrmw xchg ptr addrspace(1) %slot, i64 %bits seq_cst ; error: hidden-reference
  atomicrmw xchg ptr getelementptr (i8, ptr @nodes, i64 32), i64 %bits seq_cst
  atomicrmw xchg ptr getelementptr (i8, ptr @nodes, i64 40), i64 %bits seq_cst ; error: hidden-reference
  ret void
}
