; prints: 1 2 3 4 5 6 7
; The caller keeps what it passes: as it is, as a derived pointer, in an array, in a struct, or in a bundle.

define void @print_at(ptr addrspace(11) %field) {
  call void @collect()
  %number = load i64, ptr addrspace(11) %field
  call void @print(i64 %number)
  ret void
}

define ptr addrspace(10) @generic(ptr addrspace(10) %function, ptr %arguments, i32 %count) {
  %second = getelementptr ptr addrspace(10), ptr %arguments, i64 1
  %box = load ptr addrspace(10), ptr %second, !invariant.load !{}
  call void @print_box(ptr addrspace(10) %function)
  call void @print_box(ptr addrspace(10) %box)
  ret ptr addrspace(10) null
}

define void @print_member({ i64, ptr addrspace(10) } %pair) {
  %box = extractvalue { i64, ptr addrspace(10) } %pair, 1
  call void @print_box(ptr addrspace(10) %box)
  ret void
}

define void @print_raw(ptr %raw) {
  call void @collect()
  %number = load i64, ptr %raw
  call void @print(i64 %number)
  ret void
}

define i32 @main() {
  %one = call ptr addrspace(10) @box(i64 1)
  call void @print_box(ptr addrspace(10) %one)
  %two = call ptr addrspace(10) @box(i64 2)
  %field = addrspacecast ptr addrspace(10) %two to ptr addrspace(11)
  call void @print_at(ptr addrspace(11) %field)
  %three = call ptr addrspace(10) @box(i64 3)
  %four = call ptr addrspace(10) @box(i64 4)
  %none = call ptr addrspace(10) (ptr, ptr addrspace(10), ...) @julia.call(ptr @generic, ptr addrspace(10) %three, ptr addrspace(10) null, ptr addrspace(10) %four)
  %five = call ptr addrspace(10) @box(i64 5)
  %pair = insertvalue { i64, ptr addrspace(10) } zeroinitializer, ptr addrspace(10) %five, 1
  call void @print_member({ i64, ptr addrspace(10) } %pair)
  %six = call ptr addrspace(10) @box(i64 6)
  %raw = call ptr @raw(ptr addrspace(10) %six)
  call void @print_raw(ptr %raw) [ "jl_roots"(ptr addrspace(10) %six) ]
  %seven = call ptr addrspace(10) @box(i64 7)
  %loaded = call ptr @raw(ptr addrspace(10) %seven)
  %element = call ptr addrspace(13) @julia.gc_loaded(ptr addrspace(10) %seven, ptr %loaded)
  call void @collect()
  %number = load i64, ptr addrspace(13) %element
  call void @print(i64 %number)
  ret i32 0
}
