declare void @collect()

define void @huge(ptr %memory) gc "statepoint-example" {
  %all = load [100000 x ptr addrspace(1)], ptr %memory ; error: more than 1024 references
  call void @collect()
  store [100000 x ptr addrspace(1)] %all, ptr %memory
  ret void
}
