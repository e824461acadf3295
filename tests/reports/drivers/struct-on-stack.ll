; prints: 10 10
declare ptr addrspace(1) @keep(ptr addrspace(1))

define void @inspect(ptr %record) uwtable gc "statepoint-example" {
  call void @rt_collect()
  %field = getelementptr i8, ptr %record, i64 8
  %object = load ptr addrspace(1), ptr %field
  call void @show(ptr addrspace(1) %object)
  ret void
}

define i32 @main() uwtable gc "statepoint-example" {
  %p = call ptr addrspace(1) @numbers()
  %q = call ptr addrspace(1) @keep(ptr addrspace(1) %p)
  call void @show(ptr addrspace(1) %q)
  ret i32 0
}

declare ptr addrspace(1) @numbers()
declare void @show(ptr addrspace(1))
declare void @rt_collect()
