; FILE tenure.toml
[strategy.mine]
address-spaces = [1]
poll.hook = "my_poll"
; FILE a.ll
@llvm_gc_root_chain = external thread_local global ptr
define linkonce_odr void @my_poll() {
  ret void
}
; FILE b.ll
define void @f() gc "mine" {
  ret void
}
; HAS define linkonce_odr void @my_poll()
; HAS @llvm_gc_root_chain = external thread_local
; UNLIKE LLVM: it knows no hooks.
