; run: lower --check
; With a plain chain, `llc` builds the frame of the declared roots.
@llvm_gc_root_chain = external global ptr

declare void @collect()
declare void @llvm.gcroot(ptr, ptr)

; [slots] 0 llvm.gcroot
; [slots] @llvm.memset.p0.i64(ptr %slot, i8 0, i64 8 .. "deopt"(i64 %slot.1, i64 0, i64 1, i64 8, i32 2119041025)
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

; [shadow gcroot] 1 @llvm.gcroot(ptr %slot
define void @declares_twice() gc "moving" {
  %slot = alloca ptr
  call void @llvm.gcroot(ptr %slot, ptr null)
  call void @collect()
  call void @llvm.gcroot(ptr %slot, ptr null)
  ret void
}

; [shadow] @llvm.gcroot .. invoke void @collect
define ptr addrspace(1) @declares_after_a_call(ptr addrspace(1) %object) gc "moving" {
  %slot = alloca ptr
  call void @collect()
  %cast = bitcast ptr %slot to ptr
  call void @llvm.gcroot(ptr %cast, ptr null)
  ret ptr addrspace(1) %object
}

declare void @lend(ptr) nounwind
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)

; [shadow gcroot] 0 @llvm.lifetime
; [shadow gcroot] @lend .. store ptr addrspace(1) null, ptr %slot .. @lend
define void @declares_its_root() gc "shadow" {
  %slot = alloca ptr addrspace(1)
  call void @llvm.gcroot(ptr %slot, ptr null)
  call void @llvm.lifetime.start.p0(i64 8, ptr %slot)
  call void @lend(ptr %slot)
  call void @llvm.lifetime.end.p0(i64 8, ptr %slot)
  call void @lend(ptr null)
  ret void
}
