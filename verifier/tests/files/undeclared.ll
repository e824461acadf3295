; The strategy manages no address space, and nothing declares a root.

declare ptr addrspace(1) @new()
declare void @take(ptr addrspace(1))
declare void @work()

define ptr addrspace(1) @hands_on() gc "shadow-stack" {
  %given = call ptr addrspace(1) @new()
  call void @take(ptr addrspace(1) %given)
  %returned = call ptr addrspace(1) @new()
  ret ptr addrspace(1) %returned
}

define ptr addrspace(1) @holds() gc "shadow-stack" {
entry:
  br label %first
second:
  call void @work() ; error: unmanaged-function
  ret ptr addrspace(1) %p
first:
  %p = call ptr addrspace(1) @new()
  br label %second
}
