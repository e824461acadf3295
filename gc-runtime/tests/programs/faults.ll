; Mistakes, of which the number of arguments picks one.
declare ptr addrspace(1) @tenure_alloc(i64, i64)
declare void @tenure_collect()

@unregistered = internal global ptr addrspace(1) null

define void @reads_stale() noinline uwtable gc "statepoint-example" {
  %box = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8)
  store ptr addrspace(1) %box, ptr @unregistered
  call void @tenure_collect()
  call void @tenure_collect()
  %stale = load ptr addrspace(1), ptr @unregistered
  load volatile i64, ptr addrspace(1) %stale
  ret void
}

define void @false_leaf() noinline uwtable gc "statepoint-example" {
  call void @tenure_collect()
  call void @tenure_collect() "gc-leaf-function"
  ret void
}

define void @no_table() noinline nounwind gc "statepoint-example" {
  call void @tenure_collect()
  ret void
}

define void @stores_interior() noinline uwtable gc "statepoint-example" {
  %object = call ptr addrspace(1) @tenure_alloc(i64 1, i64 32)
  %inside = getelementptr i8, ptr addrspace(1) %object, i64 16
  store ptr addrspace(1) %inside, ptr addrspace(1) %object
  call void @tenure_collect()
  load volatile i64, ptr addrspace(1) %object
  ret void
}

define void @recurses() noinline uwtable {
  call void @recurses()
  ret void
}

@mistakes = constant [6 x ptr]
  [ptr null, ptr @reads_stale, ptr @false_leaf, ptr @no_table, ptr @stores_interior, ptr @recurses]

define i32 @main(i32 %count) uwtable {
  %entry = getelementptr ptr, ptr @mistakes, i32 %count
  %mistake = load ptr, ptr %entry
  call void %mistake()
  ret i32 0
}
