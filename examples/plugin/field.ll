; Keeps the address of a field across a call that may move its object.

declare void @collect()

define i64 @second_field(ptr addrspace(10) %object) gc "tracked" {
  %inside = addrspacecast ptr addrspace(10) %object to ptr addrspace(11)
  %field = getelementptr i64, ptr addrspace(11) %inside, i64 1
  call void @collect()
  %value = load i64, ptr addrspace(11) %field
  ret i64 %value
}
