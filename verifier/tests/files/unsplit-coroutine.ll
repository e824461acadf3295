; Coroutines that cannot be lowered before they are split.

define void @is_not_marked() gc "strict" {
  %how = call i8 @llvm.coro.suspend(token none, i1 false) ; error: unsplit-coroutine
  ret void
}

define void @returns_continuations(ptr %buffer) presplitcoroutine gc "strict" {
  %id = call token @llvm.coro.id.retcon(i32 8, i32 8, ptr %buffer, ptr null, ptr null, ptr null) ; error: unsplit-coroutine
  ret void
}

define void @is_switched() presplitcoroutine gc "strict" {
  %how = call i8 @llvm.coro.suspend(token none, i1 false)
  ret void
}

define void @is_unmanaged() presplitcoroutine {
  %how = call i8 @llvm.coro.suspend(token none, i1 false)
  ret void
}

declare i8 @llvm.coro.suspend(token, i1)
declare token @llvm.coro.id.retcon(i32, i32, ptr, ptr, ptr, ptr)
