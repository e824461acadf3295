; Pointers in spaces that the strategy does not list.

define void @beside_references(ptr addrspace(1) %p, ptr addrspace(3) %q) gc "strict" {
  call void @collect() ; error: unlisted-space
  store ptr addrspace(1) %p, ptr addrspace(3) %q
  ret void
}

define void @between_safepoints(ptr addrspace(3) %q) gc "strict" {
  store i8 0, ptr addrspace(3) %q
  call void @collect()
  ret void
}

define void @declared_unmanaged(ptr addrspace(5) %q) gc "beside" {
  call void @collect()
  store i8 0, ptr addrspace(5) %q
  ret void
}

declare void @collect()
