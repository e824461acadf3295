; What every program is given. A box has a number; a cell has a reference, and then a number.
@task = external global i8
@handler = external global i8

declare void @collect()
declare void @collect_young()
declare void @enter_handler() "gc-leaf-function"
declare void @throw_error() noreturn
declare void @print(i64) "gc-leaf-function"
declare i32 @_setjmp(ptr) returns_twice

declare ptr addrspace(10) @julia.gc_alloc_obj(ptr, i64, ptr addrspace(10))
declare ptr addrspace(10) @julia.call(ptr, ptr addrspace(10), ...)
declare ptr addrspace(10) @julia.typeof(ptr addrspace(10))
declare ptr addrspace(13) @julia.gc_loaded(ptr addrspace(10), ptr)
declare ptr @julia.pointer_from_objref(ptr addrspace(11))
declare void @julia.write_barrier(ptr addrspace(10), ...)
declare void @julia.safepoint(ptr)
declare token @llvm.julia.gc_preserve_begin(...)
declare void @llvm.julia.gc_preserve_end(token)

define ptr addrspace(10) @box(i64 %number) {
  %box = call ptr addrspace(10) @julia.gc_alloc_obj(ptr @task, i64 8, ptr addrspace(10) null)
  store i64 %number, ptr addrspace(10) %box
  ret ptr addrspace(10) %box
}

define ptr addrspace(10) @cell(ptr addrspace(10) %held) {
  %cell = call ptr addrspace(10) @julia.gc_alloc_obj(ptr @task, i64 16, ptr addrspace(10) inttoptr (i64 16 to ptr addrspace(10)))
  store ptr addrspace(10) %held, ptr addrspace(10) %cell
  ret ptr addrspace(10) %cell
}

define void @print_box(ptr addrspace(10) %box) {
  call void @collect()
  %number = load i64, ptr addrspace(10) %box
  call void @print(i64 %number)
  ret void
}

define ptr @raw(ptr addrspace(10) %object) "gc-leaf-function" {
  %derived = addrspacecast ptr addrspace(10) %object to ptr addrspace(11)
  %raw = call ptr @julia.pointer_from_objref(ptr addrspace(11) %derived)
  ret ptr %raw
}
