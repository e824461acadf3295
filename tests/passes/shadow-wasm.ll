; run: lower --check
target triple = "wasm32-unknown-unknown"

declare void @collect() nounwind
declare void @llvm.wasm.throw(i32, ptr)

; A stack never changes thread here, so the chain is reached directly.
; [shadow] 0 @tenure_root_chain
; [shadow] @collect .. ptr @llvm_gc_root_chain .. @llvm.wasm.throw
define void @throws(ptr addrspace(1) %object) gc "shadow" {
  call void @collect()
  store i32 0, ptr addrspace(1) %object
  call void @llvm.wasm.throw(i32 0, ptr null)
  unreachable
}
