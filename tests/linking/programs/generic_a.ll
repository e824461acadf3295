; Both this module and generic_b.ll define @get, but only this one sees that @helper is a leaf.
$get = comdat any
define linkonce_odr i64 @get(ptr addrspace(1) %o) noinline comdat gc "statepoint-example" {
  %k = call i64 @helper()
  call void @tenure_collect()
  %v = load i64, ptr addrspace(1) %o
  %s = add i64 %v, %k
  ret i64 %s
}
define i64 @helper() noinline gc "statepoint-example" { ret i64 2 }
define i32 @main() gc "statepoint-example" {
  %o = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8)
  store i64 40, ptr addrspace(1) %o
  %v = call i64 @get(ptr addrspace(1) %o)
  call void @tenure_print(i64 %v)
  ret i32 0
}
