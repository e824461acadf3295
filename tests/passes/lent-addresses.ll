; run: lower --check
declare void @borrow(ptr)

; The callee cannot report the object.
; [pinned] store ptr addrspace(1) %object .. @borrow .. "deopt"
define void @lends(ptr addrspace(1) %object) gc "pinned" {
  %raw = addrspacecast ptr addrspace(1) %object to ptr
  call void @borrow(ptr %raw)
  ret void
}

declare i32 @llvm.experimental.deoptimize.i32(...)

; Nothing may stand between this call and its `ret`.
; [plain] asm sideeffect .. @llvm.experimental.deoptimize
define i32 @gives_up(ptr addrspace(1) %object) gc "plain" {
  %field = getelementptr i8, ptr addrspace(1) %object, i64 8
  %result = call i32 (...) @llvm.experimental.deoptimize.i32() [ "deopt"(ptr addrspace(1) %field) ]
  ret i32 %result
}
