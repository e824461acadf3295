; prints: 1 1 1
declare void @watch(ptr addrspace(1), i64)
@last = global i64 0

define void @record(i64 %address) noinline "gc-leaf-function" {
  %last = load i64, ptr @last
  %hash = mul i64 %address, 2654435761
  store i64 %hash, ptr @last
  %moved = icmp ne i64 %hash, %last
  %answer = zext i1 %moved to i64
  call void @rt_print(i64 %answer)
  ret void
}

define i32 @main() uwtable gc "statepoint-example" {
  %p = call ptr addrspace(1) @numbers()
  call void @watch(ptr addrspace(1) %p, i64 3)
  ret i32 0
}

declare ptr addrspace(1) @numbers()
declare void @rt_print(i64) "gc-leaf-function"
