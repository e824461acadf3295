; FILE a.ll
define internal void @my_poll() {
  ret void
}
define internal ptr addrspace(1) @my_alloc(i64 %size) {
  ret ptr addrspace(1) null
}
define internal void @my_barrier(ptr addrspace(1) %object, ptr addrspace(1) %slot, ptr addrspace(1) %value) {
  ret void
}
define internal i32 @no_hook(i32 %n) {
  ret i32 %n
}
define void @f() gc "unheard-of" {
  ret void
}
; HAS warning[unknown-hooks]
; HAS @my_poll
; HAS @my_alloc
; HAS @my_barrier
; LACKS no_hook
; UNLIKE LLVM: it knows no hooks.
