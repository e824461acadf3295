; Functions without gc, in a module that has a strategy.

define void @managed() gc "strict" {
  ret void
}

define ptr addrspace(1) @holds_a_value(ptr addrspace(1) %p) {
  call void @collect() ; error: unmanaged-function
  ret ptr addrspace(1) %p
}

define ptr addrspace(1) @holds_it_in_memory(ptr addrspace(1) %p) {
  %slot = alloca ptr addrspace(1)
  store ptr addrspace(1) %p, ptr %slot
  call void @collect() ; error: unmanaged-function
  %again = load ptr addrspace(1), ptr %slot
  ret ptr addrspace(1) %again
}

define ptr addrspace(1) @passes_it_on(ptr addrspace(1) %p) {
  call void @managed()
  call void @math_sin()
  call void @take(ptr addrspace(1) %p)
  %new = call ptr addrspace(1) @make()
  ret ptr addrspace(1) %new
}

define ptr addrspace(3) @holds_another_kind_of_pointer(ptr addrspace(3) %p) {
  call void @collect()
  ret ptr addrspace(3) %p
}

define void @lends_its_memory(ptr addrspace(1) %p) {
  %s = alloca ptr addrspace(1)
  store ptr addrspace(1) %p, ptr %s
  call void @use(ptr %s) ; error: unmanaged-function
  ret void
}

declare void @math_sin()

declare void @collect()
declare ptr addrspace(1) @make()
declare void @take(ptr addrspace(1))
declare void @use(ptr)
