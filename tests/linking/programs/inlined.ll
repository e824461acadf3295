; An optimiser that runs after lowering inlines @small into @main, which has no gc clause.
define void @small() gc "statepoint-example" {
  call void @tenure_collect()
  call void @tenure_print(i64 1)
  ret void
}
define void @large() noinline gc "statepoint-example" {
  call void @tenure_collect()
  call void @tenure_print(i64 2)
  ret void
}
define i32 @main() uwtable {
  call void @small()
  call void @small() alwaysinline
  call void @large()
  ret i32 0
}
