; prints: 8 10
%block = type { i64, i64, i64, i64, i64, i64, i64, i64 }
declare ptr addrspace(1) @send(ptr addrspace(1))

define void @consume(%block %words) uwtable gc "statepoint-example" {
  call void @rt_collect()
  %last = extractvalue %block %words, 7
  call void @rt_print(i64 %last)
  ret void
}

define i32 @main() uwtable gc "statepoint-example" {
  %p = call ptr addrspace(1) @numbers()
  %q = call ptr addrspace(1) @send(ptr addrspace(1) %p)
  call void @show(ptr addrspace(1) %q)
  ret i32 0
}

declare ptr addrspace(1) @numbers()
declare void @show(ptr addrspace(1))
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"
