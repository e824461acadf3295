; `@yield` resumes on another thread, whose chain must then get the inner frame and lose them all.
target triple = "x86_64-unknown-linux-gnu"

@llvm_gc_root_chain = external thread_local global ptr

declare void @llvm.gcroot(ptr, ptr)
declare void @yield() nounwind
declare void @nothing() nounwind

define internal ptr addrspace(1) @inner(ptr addrspace(1) %object) nounwind gc "shadow" {
  call void @nothing()
  ret ptr addrspace(1) %object
}

define ptr addrspace(1) @task(ptr addrspace(1) %object) nounwind gc "shadow" {
  %slot = alloca ptr
  call void @llvm.gcroot(ptr %slot, ptr null)
  call void @yield()
  %same = call ptr addrspace(1) @inner(ptr addrspace(1) %object)
  ret ptr addrspace(1) %same
}
