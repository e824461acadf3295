; See generic_a.ll.
$get = comdat any
define linkonce_odr i64 @get(ptr addrspace(1) %o) noinline comdat gc "statepoint-example" {
  %k = call i64 @helper()
  call void @tenure_collect()
  %v = load i64, ptr addrspace(1) %o
  %s = add i64 %v, %k
  ret i64 %s
}
declare i64 @helper()
define i64 @other(ptr addrspace(1) %o) gc "statepoint-example" {
  %v = call i64 @get(ptr addrspace(1) %o)
  ret i64 %v
}
