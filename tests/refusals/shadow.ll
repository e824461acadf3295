declare void @collect()
declare void @llvm.experimental.guard(i1, ...)

define void @guarded(ptr addrspace(1) %object, i1 %holds) gc "shadow" {
  call void @collect()
  call void (i1, ...) @llvm.experimental.guard(i1 %holds) [ "deopt"() ] ; error: leave the shadow frame linked
  store i64 0, ptr addrspace(1) %object
  ret void
}
