@static = addrspace(1) global i64 0
@first = global ptr addrspace(5) addrspacecast (ptr addrspace(1) @static to ptr addrspace(5)) ; error: cannot-lower

declare void @collect()

define void @interior(ptr addrspace(1) %object, ptr %out) gc "narrow" {
  %field = getelementptr i8, ptr addrspace(1) %object, i64 4
  %narrow = addrspacecast ptr addrspace(1) %field to ptr addrspace(5) ; error: interior-pointer
  store ptr addrspace(5) %narrow, ptr %out
  ret void
}

define ptr addrspace(5) @in_an_integer(ptr addrspace(5) %narrow) gc "narrow" {
  %bits = ptrtoint ptr addrspace(5) %narrow to i32 ; error: hidden-reference
  call void @collect()
  %again = inttoptr i32 %bits to ptr addrspace(5)
  ret ptr addrspace(5) %again ; error: interior-pointer
}

define void @in_deopt(ptr addrspace(5) %narrow) gc "narrow" {
  call void @collect() [ "deopt"(ptr addrspace(5) %narrow) ] ; error: cannot-lower
  ret void
}
