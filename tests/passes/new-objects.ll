; run: lower --check
declare void @collect()
declare ptr addrspace(1) @new()

; The address of the second byte is no tagging.
; [always-tagged one-tag] i64 3, !tenure.base .. i64 -3 .. "gc-live" .. i64 3, !tenure.base .. i64 -3
; [always-tagged one-tag] 0 i64 -1
define ptr addrspace(1) @tagged_after_a_merge(i1 %is.first, i64 %at) gc "moving" {
  %first = call ptr addrspace(1) @new()
  %rest = getelementptr i8, ptr addrspace(1) %first, i64 1
  %byte = getelementptr i8, ptr addrspace(1) %rest, i64 %at
  store i8 1, ptr addrspace(1) %byte
  %second = call ptr addrspace(1) @new()
  %either = select i1 %is.first, ptr addrspace(1) %first, ptr addrspace(1) %second
  %value = getelementptr i8, ptr addrspace(1) %either, i64 3
  ret ptr addrspace(1) %value
}
