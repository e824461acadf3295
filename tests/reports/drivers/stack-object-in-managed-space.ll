; prints: 7
declare i64 @sum(i64)

define i32 @main() uwtable gc "statepoint-example" {
  %r = call i64 @sum(i64 7)
  call void @rt_print(i64 %r)
  ret i32 0
}

declare void @rt_print(i64) "gc-leaf-function"
