; One offset of stack memory used as a reference and as data.

define i64 @read_as_a_number(ptr addrspace(1) %p) gc "strict" {
  %slot = alloca ptr addrspace(1)
  store ptr addrspace(1) %p, ptr %slot
  call void @collect()
  %bits = load i64, ptr %slot ; error: mixed-stack-memory
  ret i64 %bits
}

define void @union(ptr addrspace(1) %p, double %d) gc "strict" {
  %bytes = alloca [8 x i8], align 8
  store ptr addrspace(1) %p, ptr %bytes
  call void @use(ptr %bytes)
  store double %d, ptr %bytes ; error: mixed-stack-memory
  call void @use(ptr %bytes)
  ret void
}

define void @side_by_side(ptr addrspace(1) %p, double %d) gc "strict" {
  %bytes = alloca [16 x i8], align 8
  %second = getelementptr i8, ptr %bytes, i64 8
  store ptr addrspace(1) %p, ptr %bytes
  store double %d, ptr %second
  call void @use(ptr %bytes)
  ret void
}

declare void @collect()
declare void @use(ptr)
