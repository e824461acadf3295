; With several pointer tags, no tag can be chosen for a bare object of an allocator of the program's own.
declare void @collect()
declare ptr addrspace(1) @allocate()
declare ptr addrspace(1) @allocate_bytes()
declare ptr addrspace(1) @allocate_tagged()
declare ptr addrspace(1) @tenure_alloc(i64, i64)
declare void @llvm.memset.p1.i64(ptr addrspace(1), i8, i64, i1)

define void @filled_by_bytes(i64 %at) gc "tagged-allocating" {
  %object = call ptr addrspace(1) @allocate_bytes()
  call void @collect() ; error: hidden-reference
  %byte = getelementptr i8, ptr addrspace(1) %object, i64 %at
  store i8 1, ptr addrspace(1) %byte
  ret void
}

define ptr addrspace(1) @merged_with_a_value(i1 %is.new, ptr addrspace(1) %old) gc "tagged-allocating" {
  %object = call ptr addrspace(1) @allocate()
  %either = select i1 %is.new, ptr addrspace(1) %object, ptr addrspace(1) %old
  call void @collect() ; error: hidden-reference
  ret ptr addrspace(1) %either
}

define ptr addrspace(1) @tagged_either_way(i1 %is.pair) gc "tagged-allocating" {
  %object = call ptr addrspace(1) @allocate()
  call void @collect() ; error: hidden-reference
  %tag = select i1 %is.pair, i64 1, i64 3
  %value = getelementptr i8, ptr addrspace(1) %object, i64 %tag
  ret ptr addrspace(1) %value
}

define ptr addrspace(1) @returned_bare_at_once() gc "tagged" {
  %object = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8)
  ret ptr addrspace(1) %object
}

define ptr addrspace(1) @returned_bare_too_late() gc "tagged" {
  %object = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8)
  call void @collect() ; error: hidden-reference
  ret ptr addrspace(1) %object
}

define void @stored_bare(ptr %place) gc "tagged" {
  %object = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8)
  store ptr addrspace(1) %object, ptr %place ; error: interior-pointer
  ret void
}

define ptr addrspace(1) @comes_with_its_tag() gc "tagged-allocating" {
  %value = call ptr addrspace(1) @allocate_tagged()
  call void @collect()
  %byte = getelementptr i8, ptr addrspace(1) %value, i64 5
  store i8 1, ptr addrspace(1) %byte
  ret ptr addrspace(1) %value
}

define void @fills_from_an_odd_byte(ptr addrspace(1) %value) gc "tagged" {
  call void @collect()
  %bytes = getelementptr i8, ptr addrspace(1) %value, i64 8
  call void @llvm.memset.p1.i64(ptr addrspace(1) align 1 %bytes, i8 0, i64 5, i1 false)
  ret void
}
