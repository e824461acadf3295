; Keeps references in bytes on the stack that only an integer, a callee's read or `memcpy` shows.
; runs: statepoint shadow optimized protected
declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"
declare ptr @memcpy(ptr, ptr, i64) "gc-leaf-function"
declare void @llvm.memcpy.p0.p1.i64(ptr, ptr addrspace(1), i64, i1)

define void @show(ptr %slot) noinline gc "statepoint-example" {
  call void @rt_collect()
  %box = load ptr addrspace(1), ptr %slot
  %value = load i64, ptr addrspace(1) %box
  call void @rt_print(i64 %value)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %indexed = alloca [32 x i8], align 8
  %filled = alloca [16 x i8], align 8
  %copied = alloca [8 x i8], align 8
  %box = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 42, ptr addrspace(1) %box
  %holder = call ptr addrspace(1) @rt_alloc(i64 2, i64 0)
  store ptr addrspace(1) %box, ptr addrspace(1) %holder
  %start = ptrtoint ptr %indexed to i64
  %bits = add i64 %start, 8
  %slot = inttoptr i64 %bits to ptr
  store ptr addrspace(1) %box, ptr %slot
  call void @llvm.memcpy.p0.p1.i64(ptr %filled, ptr addrspace(1) %holder, i64 16, i1 false)
  %same = call ptr @memcpy(ptr %copied, ptr %slot, i64 8) nobuiltin
  call void @show(ptr %slot)
  call void @show(ptr %filled)
  call void @show(ptr %copied)
  ret i32 0
}
