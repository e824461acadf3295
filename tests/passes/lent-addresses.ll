; run: lower --check
declare void @borrow(ptr)

; The callee cannot report the object.
; [pinned] store ptr addrspace(1) %object .. @borrow .. "deopt"
define void @lends(ptr addrspace(1) %object) gc "pinned" {
  %raw = addrspacecast ptr addrspace(1) %object to ptr
  call void @borrow(ptr %raw)
  ret void
}
