; prints: 1 2 -1 3 4
; A preserved object lives until the end, also on a path that never gets there, and no longer.
; What is live across `setjmp` is still there after the jump.

define void @throws(i1 %fails) {
entry:
  %box = call ptr addrspace(10) @box(i64 3)
  %token = call token (...) @llvm.julia.gc_preserve_begin(ptr addrspace(10) %box)
  %raw = call ptr @raw(ptr addrspace(10) %box)
  br i1 %fails, label %failure, label %done
failure:
  call void @collect()
  %number = load i64, ptr %raw
  call void @print(i64 %number)
  call void @throw_error()
  unreachable
done:
  call void @llvm.julia.gc_preserve_end(token %token)
  ret void
}

define i32 @main() {
entry:
  %one = call ptr addrspace(10) @box(i64 1)
  %two = call ptr addrspace(10) @box(i64 2)
  %token = call token (...) @llvm.julia.gc_preserve_begin(ptr addrspace(10) %one, ptr addrspace(10) %two)
  %first = call ptr @raw(ptr addrspace(10) %one)
  %second = call ptr @raw(ptr addrspace(10) %two)
  call void @collect()
  %a = load volatile i64, ptr %first
  call void @print(i64 %a)
  %b = load volatile i64, ptr %second
  call void @print(i64 %b)
  call void @llvm.julia.gc_preserve_end(token %token)
  call void @collect()
  %freed = load volatile i64, ptr %first
  call void @print(i64 %freed)
  %four = call ptr addrspace(10) @box(i64 4)
  call void @enter_handler()
  %jumped = call i32 @_setjmp(ptr @handler)
  %is_first = icmp eq i32 %jumped, 0
  br i1 %is_first, label %try, label %catch
try:
  %other = call ptr addrspace(10) @box(i64 0)
  call void @throws(i1 true)
  call void @print_box(ptr addrspace(10) %other)
  ret i32 1
catch:
  call void @print_box(ptr addrspace(10) %four)
  ret i32 0
}
