; Young objects that only old ones refer to: one by a store, one by a copy.
@root = external global ptr addrspace(1)

declare ptr addrspace(1) @new_object(i64) "gc-leaf-function"
declare void @print(i64) "gc-leaf-function"
declare void @collect()
declare void @llvm.memcpy.p1.p1.i64(ptr addrspace(1), ptr addrspace(1), i64, i1)

define void @print_child(ptr addrspace(1) %parent) gc "card-marking" {
  %child = load ptr addrspace(1), ptr addrspace(1) %parent
  %field = getelementptr i8, ptr addrspace(1) %child, i64 16
  %number = load i64, ptr addrspace(1) %field
  call void @print(i64 %number)
  ret void
}

define i32 @main() gc "card-marking" {
  %old = call ptr addrspace(1) @new_object(i64 0)
  store ptr addrspace(1) %old, ptr @root
  call void @collect()

  %stored = call ptr addrspace(1) @new_object(i64 1)
  store ptr addrspace(1) %stored, ptr addrspace(1) %old
  call void @collect()
  call void @print_child(ptr addrspace(1) %old)

  %carrier = call ptr addrspace(1) @new_object(i64 0)
  %copied = call ptr addrspace(1) @new_object(i64 2)
  store ptr addrspace(1) %copied, ptr addrspace(1) %carrier
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %old, ptr addrspace(1) %carrier, i64 16, i1 false)
  call void @collect()
  call void @print_child(ptr addrspace(1) %old)
  ret i32 0
}
