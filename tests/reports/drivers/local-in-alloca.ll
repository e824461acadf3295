; prints: 10
declare i64 @method(ptr addrspace(1))

define i32 @main() uwtable gc "statepoint-example" {
  %p = call ptr addrspace(1) @numbers()
  %r = call i64 @method(ptr addrspace(1) %p)
  call void @rt_print(i64 %r)
  ret i32 0
}

declare ptr addrspace(1) @numbers()
declare void @rt_print(i64) "gc-leaf-function"
