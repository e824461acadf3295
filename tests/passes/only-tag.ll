; run: lower --check
declare void @collect()
declare ptr addrspace(1) @new()

; [one-tag] i64 3, !tenure.base .. "gc-live" .. i64 -3 .. load
define i64 @never_tagged() gc "moving" {
  %object = call ptr addrspace(1) @new()
  call void @collect()
  %word = load i64, ptr addrspace(1) %object
  ret i64 %word
}
