; run: lower
; What the front end says of a loaded reference is true only after its read barrier.

; [load-barrier] 0 !align
; [load-barrier] 0 !nonnull
; [statepoint-example] 1 !align
define ptr addrspace(1) @get(ptr addrspace(1) %object) gc "x" {
  %value = load ptr addrspace(1), ptr addrspace(1) %object, !align !0, !nonnull !{}
  ret ptr addrspace(1) %value
}

!0 = !{i64 8}
