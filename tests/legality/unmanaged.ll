; What a function without `gc` makes of the objects that it is given, and what a leaf may give back.

@saved = global i64 0
@top = global ptr addrspace(1) null

declare void @collect()
declare ptr @memchr(ptr, i32, i64) "gc-leaf-function"

define ptr addrspace(1) @inside_a_field(ptr addrspace(1) %holder) {
  %item = load ptr addrspace(1), ptr addrspace(1) %holder
  %inside = getelementptr i8, ptr addrspace(1) %item, i64 8
  ret ptr addrspace(1) %inside ; error: interior-pointer
}

define ptr addrspace(1) @inside_the_parameter(ptr addrspace(1) %object) {
  %inside = getelementptr i8, ptr addrspace(1) %object, i64 8
  ret ptr addrspace(1) %inside
}

define void @saves(ptr addrspace(1) %object) {
  %bits = ptrtoint ptr addrspace(1) %object to i64
  store i64 %bits, ptr @saved ; error: hidden-reference
  ret void
}

define ptr addrspace(1) @allocates(ptr addrspace(1) %class) {
  %free = load ptr addrspace(1), ptr @top
  %next = getelementptr i8, ptr addrspace(1) %free, i64 16
  store ptr addrspace(1) %next, ptr @top
  ret ptr addrspace(1) %free
}

define internal ptr addrspace(1) @first_of(i32 %count, ...) gc "strict" {
  %list = alloca [3 x i64]
  call void @llvm.va_start.p0(ptr %list)
  %first = va_arg ptr %list, ptr addrspace(1)
  ret ptr addrspace(1) %first
}

define i8 @gets_back(ptr addrspace(1) %object) gc "strict" {
  %inside = getelementptr i8, ptr addrspace(1) %object, i64 8
  %back = call ptr addrspace(1) (i32, ...) @first_of(i32 1, ptr addrspace(1) %inside) ; error: hidden-reference
  %raw = addrspacecast ptr addrspace(1) %object to ptr
  %found = call ptr @memchr(ptr %raw, i32 0, i64 8)
  call void @collect()
  %byte = load i8, ptr %found
  store i8 %byte, ptr addrspace(1) %back
  ret i8 %byte
}
