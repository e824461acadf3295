; run: lower --check
declare void @collect()
declare void @llvm.gcroot(ptr, ptr)

; [slots] 0 llvm.gcroot
; [slots] store ptr null, ptr %slot .. "deopt"(i64 %slot.1, i64 0, i64 1, i64 8, i32 2119041025)
; [shadow gcroot] 1 @llvm.gcroot
define void @declares_a_root() gc "moving" {
  %slot = alloca ptr
  call void @llvm.gcroot(ptr %slot, ptr null)
  call void @collect()
  ret void
}
