; The strategy manages no address space, and nothing declares a root.

declare ptr addrspace(1) @new()
declare void @take(ptr addrspace(1))

define void @borrows(ptr addrspace(1) %p) gc "shadow-stack" {
  call void @take(ptr addrspace(1) %p)
  call void @take(ptr addrspace(1) %p)
  ret void
}

define ptr addrspace(1) @hands_on() gc "shadow-stack" {
  %p = call ptr addrspace(1) @new()
  ret ptr addrspace(1) %p
}

define ptr addrspace(1) @holds() gc "shadow-stack" {
  %p = call ptr addrspace(1) @new() ; error: unmanaged-function
  call void @take(ptr addrspace(1) %p)
  ret ptr addrspace(1) %p
}
