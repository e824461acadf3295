; Loads two references whose objects have moved: one alone, one as part of a struct.
@root = external global ptr addrspace(1)

declare ptr addrspace(1) @new_object(i64) "gc-leaf-function"
declare void @print(i64) "gc-leaf-function"
declare void @collect()

define void @print_number(ptr addrspace(1) %object) gc "load-barrier" {
  %field = getelementptr i8, ptr addrspace(1) %object, i64 16
  %number = load i64, ptr addrspace(1) %field
  call void @print(i64 %number)
  ret void
}

define i32 @main() gc "load-barrier" {
  %parent = call ptr addrspace(1) @new_object(i64 0)
  %first = call ptr addrspace(1) @new_object(i64 1)
  %second = call ptr addrspace(1) @new_object(i64 2)
  %second.slot = getelementptr i8, ptr addrspace(1) %parent, i64 8
  store ptr addrspace(1) %first, ptr addrspace(1) %parent
  store ptr addrspace(1) %second, ptr addrspace(1) %second.slot
  store ptr addrspace(1) %parent, ptr @root

  call void @collect()

  %first.moved = load ptr addrspace(1), ptr addrspace(1) %parent
  call void @print_number(ptr addrspace(1) %first.moved)
  %both = load { ptr addrspace(1), ptr addrspace(1) }, ptr addrspace(1) %parent
  %second.moved = extractvalue { ptr addrspace(1), ptr addrspace(1) } %both, 1
  call void @print_number(ptr addrspace(1) %second.moved)
  ret i32 0
}
