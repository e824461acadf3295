; Has folded_a.ll and folded_b.ll each keep a box in its own field, and prints what the box holds.
declare void @a(ptr)
declare void @b(ptr)
@offset = global i64 0
@parked = global ptr addrspace(1) null

define void @fill(ptr %record, ptr %offset) "gc-leaf-function" {
  %at = load i64, ptr %offset
  %field = getelementptr i8, ptr %record, i64 %at
  %box = load ptr addrspace(1), ptr @parked
  store ptr addrspace(1) %box, ptr %field
  ret void
}

define void @show(ptr %record, ptr %offset) "gc-leaf-function" {
  %at = load i64, ptr %offset
  %field = getelementptr i8, ptr %record, i64 %at
  %box = load ptr addrspace(1), ptr %field
  %n = load i64, ptr addrspace(1) %box
  call void @tenure_print(i64 %n)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %box = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8)
  store i64 42, ptr addrspace(1) %box
  store ptr addrspace(1) %box, ptr @parked
  call void @a(ptr @offset)
  store i64 8, ptr @offset
  call void @b(ptr @offset)
  ret i32 0
}
