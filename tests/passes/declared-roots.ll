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

@layout = constant i8 1

; [shadow] store ptr null, ptr %slot .. @llvm.memset .. @collect
define ptr addrspace(1) @has_both_kinds(ptr addrspace(1) %object) gc "moving" {
  %slot = alloca ptr
  call void @llvm.gcroot(ptr %slot, ptr @layout)
  call void @collect()
  ret ptr addrspace(1) %object
}
