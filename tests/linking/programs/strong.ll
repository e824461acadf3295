; Replaces the function in weak.ll, with its call at another offset.
define void @hook() uwtable {
  call void @tenure_print(i64 1)
  call void @tenure_collect()
  call void @tenure_print(i64 2)
  ret void
}
