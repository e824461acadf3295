; Coroutines before they are split.

define void @suspends() presplitcoroutine gc "strict" {
  %how = call i8 @llvm.coro.suspend(token none, i1 false) ; error: unsplit-coroutine
  ret void
}

define void @is_only_marked() presplitcoroutine gc "strict" { ; error: unsplit-coroutine
  ret void
}

define void @is_unmanaged() presplitcoroutine {
  %how = call i8 @llvm.coro.suspend(token none, i1 false)
  ret void
}
