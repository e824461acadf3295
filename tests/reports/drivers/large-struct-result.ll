; prints: 1 5 5
%bounds = type { i64, i64, i64, i64, i64 }
declare i64 @last(ptr addrspace(1))

define %bounds @measure() uwtable gc "statepoint-example" {
  call void @rt_collect()
  call void @rt_print(i64 1)
  ret %bounds { i64 1, i64 2, i64 3, i64 4, i64 5 }
}

define i32 @main() uwtable gc "statepoint-example" {
  %p = call ptr addrspace(1) @numbers()
  %r = call i64 @last(ptr addrspace(1) %p)
  call void @rt_print(i64 %r)
  call void @show(ptr addrspace(1) %p)
  ret i32 0
}

declare ptr addrspace(1) @numbers()
declare void @show(ptr addrspace(1))
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"
