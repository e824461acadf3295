; Functions that do not fit their strategy.

define void @misspelt() gc "strictt" { ; error: unknown-strategy
  ret void
}

define void @from_the_future() "tenure-format"="2" "tenure-strategy"="strict" gc "statepoint-example" { ; error: unknown-format
  ret void
}

define void @own_rule() gc "no-fences" {
  fence seq_cst ; error: fence
  ret void
}

define void @gcroot_under_statepoints() gc "strict" {
  %slot = alloca ptr
  call void @llvm.gcroot(ptr %slot, ptr null) ; error: foreign-intrinsic
  ret void
}

define void @roots_outside_the_entry_block() gc "shadow-stack" {
entry:
  %early = alloca ptr
  br label %later
later:
  %late = alloca ptr
  call void @llvm.gcroot(ptr %early, ptr null) ; error: late-gcroot
  call void @llvm.gcroot(ptr %late, ptr null) ; error: invalid-gcroot
  ret void
}

define void @statepoint_under_a_shadow_stack() gc "shadow-stack" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) ; error: foreign-intrinsic
  ret void
}

define ptr addrspace(1) @relocate_of_an_unmanaged_pointer(ptr addrspace(1) %p) gc "space10" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %p) ]
  %p.1 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 0) ; error: foreign-intrinsic
  ret ptr addrspace(1) %p.1
}

define void @live_bundle_on_a_plain_call(ptr addrspace(1) %p) gc "strict" {
  call void @collect() [ "gc-live"(ptr addrspace(1) %p) ] ; error: invalid-statepoint
  ret void
}

declare void @collect()
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)
declare void @llvm.gcroot(ptr, ptr)
