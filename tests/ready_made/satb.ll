; During marking, two objects move from the heap to the stack, which the collector has passed. One
; field is cleared by a store, the other by memset.
@root = external global ptr addrspace(1)

declare ptr addrspace(1) @new_object(i64) "gc-leaf-function"
declare void @print(i64) "gc-leaf-function"
declare void @start_marking()
declare void @finish_marking()
declare void @llvm.memset.p1.i64(ptr addrspace(1), i8, i64, i1)

define void @print_number(ptr addrspace(1) %object) gc "satb" {
  %field = getelementptr i8, ptr addrspace(1) %object, i64 16
  %number = load i64, ptr addrspace(1) %field
  call void @print(i64 %number)
  ret void
}

define i32 @main() gc "satb" {
  %parent = call ptr addrspace(1) @new_object(i64 0)
  %first = call ptr addrspace(1) @new_object(i64 1)
  %second = call ptr addrspace(1) @new_object(i64 2)
  %second.slot = getelementptr i8, ptr addrspace(1) %parent, i64 8
  store ptr addrspace(1) %first, ptr addrspace(1) %parent
  store ptr addrspace(1) %second, ptr addrspace(1) %second.slot
  store ptr addrspace(1) %parent, ptr @root

  call void @start_marking()
  store ptr addrspace(1) null, ptr addrspace(1) %parent
  call void @llvm.memset.p1.i64(ptr addrspace(1) %second.slot, i8 0, i64 8, i1 false)
  call void @finish_marking()

  call void @print_number(ptr addrspace(1) %first)
  call void @print_number(ptr addrspace(1) %second)
  ret i32 0
}
