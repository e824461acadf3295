; Calls that cannot be made safely in a function that lowering leaves alone.

define void @variadic(ptr addrspace(1) %p) {
  call void (...) @format(ptr addrspace(1) %p) ; error: variadic-reference
  ret void
}

define i64 @jumps_back(ptr addrspace(1) %p, ptr %buffer) {
  %code = call i32 @setjmp(ptr %buffer) ; error: live-across-setjmp
  %n = load i64, ptr addrspace(1) %p
  call void (...) @format()
  ret i64 %n
}

define void @managed() gc "strict" {
  ret void
}

declare void @format(...)
declare i32 @setjmp(ptr) "gc-leaf-function"
