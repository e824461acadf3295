; prints: 12 11
declare i64 @lanes(ptr addrspace(1), <2 x i64>)

define i32 @main() uwtable gc "statepoint-example" {
  %p = call ptr addrspace(1) @numbers()
  %r = call i64 @lanes(ptr addrspace(1) %p, <2 x i64> <i64 0, i64 2>)
  call void @rt_print(i64 %r)
  %s = call i64 @lanes(ptr addrspace(1) %p, <2 x i64> <i64 2, i64 1>)
  call void @rt_print(i64 %s)
  ret i32 0
}

declare ptr addrspace(1) @numbers()
declare void @rt_print(i64) "gc-leaf-function"
