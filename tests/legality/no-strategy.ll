; Nothing here has a `gc` clause.

define void @plain(ptr %p) {
  ret void
}

define void @set(ptr addrspace(1) %object, ptr addrspace(1) %value) { ; error: unmanaged-function
  store ptr addrspace(1) %value, ptr addrspace(1) %object
  ret void
}
