declare void @collect()
declare ptr addrspace(1) @new()

define ptr addrspace(1) @retagged(ptr addrspace(1) %pair) gc "tagged" {
  %vector = getelementptr i8, ptr addrspace(1) %pair, i64 2
  ret ptr addrspace(1) %vector
}

define ptr addrspace(1) @field(ptr addrspace(1) %pair) gc "tagged" {
  %second = getelementptr i8, ptr addrspace(1) %pair, i64 7
  ret ptr addrspace(1) %second ; error: interior-pointer
}

define ptr addrspace(1) @stepped_without_a_test(ptr addrspace(1) %value) gc "tagged" {
  %bits = ptrtoint ptr addrspace(1) %value to i64
  %next = add i64 %bits, 8
  %result = inttoptr i64 %next to ptr addrspace(1)
  ret ptr addrspace(1) %result ; error: interior-pointer
}

define ptr addrspace(1) @untagged(ptr addrspace(1) %value) gc "tagged" {
  %bits = ptrtoint ptr addrspace(1) %value to i64
  %address = and i64 %bits, -8
  %object = inttoptr i64 %address to ptr addrspace(1)
  ret ptr addrspace(1) %object ; error: interior-pointer
}

define i64 @never_tagged() gc "tagged" {
  %object = call ptr addrspace(1) @new()
  call void @collect() ; error: hidden-reference
  %word = load i64, ptr addrspace(1) %object
  ret i64 %word
}

define ptr addrspace(1) @tagged_too_late(ptr addrspace(1) %object) gc "tagged" {
  call void @collect() ; error: hidden-reference
  %bits = ptrtoint ptr addrspace(1) %object to i64
  %tagged = or i64 %bits, 3
  %value = inttoptr i64 %tagged to ptr addrspace(1)
  ret ptr addrspace(1) %value
}

define double @object_as_double(ptr addrspace(1) %value) gc "boxed" {
  %bits = ptrtoint ptr addrspace(1) %value to i64
  %float = bitcast i64 %bits to double
  %tag = lshr i64 %bits, 48
  %is.object = icmp eq i64 %tag, 65532
  br i1 %is.object, label %object, label %number
object:
  ret double %float ; error: hidden-reference
number:
  ret double %float
}
