; Passes a vector of derived pointers through llvm.vector.reverse, and uses a lane after a collection.
; runs: statepoint slots shadow
declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"
define i32 @main() gc "statepoint-example" {
  %o = call ptr addrspace(1) @rt_alloc(i64 0, i64 32)
  %f = getelementptr i8, ptr addrspace(1) %o, i64 16
  store i64 42, ptr addrspace(1) %f
  %v = getelementptr i8, ptr addrspace(1) %o, <2 x i64> <i64 8, i64 16>
  %r = call <2 x ptr addrspace(1)> @llvm.vector.reverse.v2p1(<2 x ptr addrspace(1)> %v)
  call void @rt_collect()
  %p = extractelement <2 x ptr addrspace(1)> %r, i64 0
  %x = load i64, ptr addrspace(1) %p
  call void @rt_print(i64 %x)
  ret i32 0
}
declare <2 x ptr addrspace(1)> @llvm.vector.reverse.v2p1(<2 x ptr addrspace(1)>)
