; The functions that a strategy names.

declare void @before(ptr addrspace(1), ptr addrspace(1)) ; error: hook-signature
declare void @loaded(ptr addrspace(1), ptr addrspace(1), ptr addrspace(1)) ; error: hook-signature
declare void @copying(ptr addrspace(1), ptr addrspace(1), i64)
declare i32 @counting_poll() ; error: hook-signature
declare ptr @raw_alloc(i64) ; error: hook-signature

define void @after(ptr addrspace(1) %object, ptr addrspace(1) %slot, ptr addrspace(1) %value) {
  call void @peek(ptr addrspace(1) %object)
  call void @take(ptr addrspace(1) %object) ; error: barrier-may-collect
  ret void
}

define ptr addrspace(1) @bump(ptr %top) gc "hooked" {
  %chunk = load ptr addrspace(1), ptr %top
  %object = getelementptr i8, ptr addrspace(1) %chunk, i64 16
  store ptr addrspace(1) %object, ptr %top
  ret ptr addrspace(1) %object
}

declare void @take(ptr addrspace(1))
declare void @peek(ptr addrspace(1)) "gc-leaf-function"
