; References among variadic arguments.

define void @calls(ptr addrspace(1) %p) gc "strict" {
  call void (ptr addrspace(1), ...) @format(ptr addrspace(1) %p, i64 1, ptr addrspace(1) null)
  call void (ptr addrspace(1), ...) @format(ptr addrspace(1) null, ptr addrspace(1) %p) "gc-leaf-function"
  call void (ptr addrspace(1), ...) @format(ptr addrspace(1) null, ptr addrspace(1) %p) ; error: variadic-reference
  ret void
}

define void @in_a_struct({ptr addrspace(1),i64} %s) gc "strict" {
  call void (...) @fmt({ptr addrspace(1),i64} %s) ; error: variadic-reference
  ret void
}

define void @in_memory_passed_by_value(ptr %s) gc "strict" {
  call void (...) @fmt(ptr byval({ptr addrspace(1)}) %s) ; error: variadic-reference
  ret void
}

declare void @format(ptr addrspace(1), ...)
declare void @fmt(...)
