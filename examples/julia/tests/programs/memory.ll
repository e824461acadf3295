; prints: 1 2 3 16
; Arrays of roots lie in the frame, mixed structs are copied there, and a barrier finds young objects.

define void @two_results(ptr %roots) {
  %one = call ptr addrspace(10) @box(i64 1)
  store ptr addrspace(10) %one, ptr %roots
  call void @collect()
  ret void
}

define void @print_second(ptr %mixed) {
  call void @collect()
  %field = getelementptr i8, ptr %mixed, i64 8
  %box = load ptr addrspace(10), ptr %field
  call void @print_box(ptr addrspace(10) %box)
  ret void
}

define i32 @main() {
  %roots = alloca [2 x ptr addrspace(10)]
  %mixed = alloca { i64, ptr addrspace(10) }
  call void @two_results(ptr %roots)
  call void @collect()
  %one = load ptr addrspace(10), ptr %roots
  call void @print_box(ptr addrspace(10) %one)
  %two = call ptr addrspace(10) @box(i64 2)
  store i64 -1, ptr %mixed
  %field = getelementptr i8, ptr %mixed, i64 8
  store ptr addrspace(10) %two, ptr %field
  call void @print_second(ptr %mixed)

  %old = call ptr addrspace(10) @cell(ptr addrspace(10) null)
  %young = call ptr addrspace(10) @box(i64 3)
  store ptr addrspace(10) %young, ptr addrspace(10) %old
  call void (ptr addrspace(10), ...) @julia.write_barrier(ptr addrspace(10) %old, ptr addrspace(10) %young)
  call void @collect_young()
  %three = load ptr addrspace(10), ptr addrspace(10) %old
  %number = load i64, ptr addrspace(10) %three
  call void @print(i64 %number)
  %type = call ptr addrspace(10) @julia.typeof(ptr addrspace(10) %old)
  %bits = ptrtoint ptr addrspace(10) %type to i64
  call void @print(i64 %bits)
  ret i32 0
}
