; prints: 2
declare void @apply({ ptr, ptr })

define void @first(ptr %environment) {
  call void @rt_print(i64 1)
  ret void
}

define void @second(ptr %environment) {
  call void @rt_print(i64 2)
  ret void
}

define i32 @main() uwtable gc "statepoint-example" {
  call void @apply({ ptr, ptr } { ptr @first, ptr @second })
  ret i32 0
}

declare void @rt_print(i64) "gc-leaf-function"
