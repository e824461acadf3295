; FILE tenure.toml
[strategy.mine]
address-spaces = [1]
poll.hook = "my_poll"
[strategy.other]
address-spaces = [1]
poll.hook = "other_poll"
; FILE a.ll
@llvm_gc_root_chain = external thread_local global ptr
@flag = internal global i1 false
define internal void @my_poll() {
  store i1 true, ptr @flag
  ret void
}
define internal void @other_poll() {
  ret void
}
define void @f() gc "mine" {
  ret void
}
; HAS define internal void @my_poll()
; HAS @flag = internal
; HAS @llvm_gc_root_chain = external thread_local
; LACKS other_poll
; UNLIKE LLVM: it knows no hooks.
