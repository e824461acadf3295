declare void @collect()
declare i32 @personality(...)
declare void @llvm.masked.store.v2p1.p1(<2 x ptr addrspace(1)>, ptr addrspace(1), i32, <2 x i1>)

define void @masked(ptr addrspace(1) %object, <2 x ptr addrspace(1)> %lanes, <2 x i1> %mask) gc "barriers" {
  call void @llvm.masked.store.v2p1.p1(<2 x ptr addrspace(1)> %lanes, ptr addrspace(1) %object, i32 8, <2 x i1> %mask) ; error: cannot have barriers
  ret void
}

define void @array(ptr addrspace(1) %object) gc "gcroot" {
  %cells = alloca [2 x ptr addrspace(1)] ; error: only slots of one reference
  store volatile ptr addrspace(1) %object, ptr %cells
  call void @collect()
  ret void
}

define void @state(ptr addrspace(1) %object) gc "shadow" {
  call void @collect() [ "deopt"(ptr addrspace(1) %object) ] ; error: only a statepoint
  ret void
}

define ptr addrspace(1) @no_selector(ptr addrspace(1) %object) gc "shadow" personality ptr @personality {
entry:
  invoke void @collect() to label %done unwind label %pad
pad:
  %caught = landingpad i64 catch ptr @collect ; error: would leave the shadow frame linked
  br label %done
done:
  ret ptr addrspace(1) %object
}

declare void @llvm.gcroot(ptr, ptr)

define void @two_descriptions() gc "shadow" {
  %slot = alloca ptr
  call void @llvm.gcroot(ptr %slot, ptr null)
  call void @llvm.gcroot(ptr %slot, ptr @collect) ; error: a root already
  ret void
}
