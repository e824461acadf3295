; A program counts its steps, and these hooks note the most that it takes without a poll.
@steps = external global i64
@last_poll = external global i64
@longest_wait = external global i64

declare void @rt_poll()

define void @poll() nounwind {
  %now = load i64, ptr @steps
  %then = load i64, ptr @last_poll
  %wait = sub i64 %now, %then
  %longest = load i64, ptr @longest_wait
  %longer = call i64 @llvm.umax.i64(i64 %wait, i64 %longest)
  store i64 %longer, ptr @longest_wait
  store i64 %now, ptr @last_poll
  call void @rt_poll()
  ret void
}

define ptr addrspace(1) @new() nounwind {
  call void @poll()
  ret ptr addrspace(1) null
}

declare i64 @llvm.umax.i64(i64, i64)
