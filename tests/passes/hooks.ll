; run: lower --check
@cursor = global i64 0
@cards = global [64 x i8] zeroinitializer
declare ptr addrspace(1) @refill(i64)
declare ptr addrspace(1) @forward(ptr addrspace(1)) "gc-leaf-function"
declare void @collect()
declare i32 @personality(...)

define ptr addrspace(1) @new(i64 %size) {
entry:
  %at = load i64, ptr @cursor
  %full = icmp eq i64 %at, 0
  br i1 %full, label %slow, label %fast
fast:
  %end = add i64 %at, %size
  store i64 %end, ptr @cursor
  %object = inttoptr i64 %at to ptr addrspace(1)
  ret ptr addrspace(1) %object
slow:
  %other = call ptr addrspace(1) @refill(i64 %size)
  ret ptr addrspace(1) %other
}

define ptr addrspace(1) @new_pair() {
  %object = call ptr addrspace(1) @new(i64 16)
  ret ptr addrspace(1) %object
}

define void @mark(ptr addrspace(1) %object, ptr addrspace(1) %slot, ptr addrspace(1) %value) {
  %address = ptrtoint ptr addrspace(1) %object to i64
  %card = lshr i64 %address, 58
  %at = getelementptr i8, ptr @cards, i64 %card
  store i8 1, ptr %at
  ret void
}

define ptr addrspace(1) @heal(ptr addrspace(1) %object, ptr addrspace(1) %slot, ptr addrspace(1) %value) {
  %current = call ptr addrspace(1) @forward(ptr addrspace(1) %value)
  store ptr addrspace(1) %current, ptr addrspace(1) %slot
  ret ptr addrspace(1) %current
}

; A hook of one block adds none, and its own store gets no barrier.
; [hooked] 0 br
; [hooked] 1 @cards
; [hooked] load ptr addrspace(1) .. @forward( .. freeze .. store ptr addrspace(1) .. @cards
; [hooked] 0 statepoint
; [moving] 0 @cards
define void @copy(ptr addrspace(1) %from, ptr addrspace(1) %to) gc "plain" {
  %value = load ptr addrspace(1), ptr addrspace(1) %from
  store ptr addrspace(1) %value, ptr addrspace(1) %to
  ret void
}

; The slow call is a safepoint, with the state that the front end gave for the allocation.
; [hooked] 0 @new
; [hooked] statepoint.p0(i64 77, .. @refill .. "deopt"(i32 5) .. relocate .. @cursor
; [moving] 1 @new_pair
define ptr addrspace(1) @allocate(ptr addrspace(1) %kept) gc "plain" {
  %object = call ptr addrspace(1) @new_pair() "statepoint-id"="77" [ "deopt"(i32 5) ]
  store i64 0, ptr addrspace(1) %kept
  store i64 0, ptr @cursor
  ret ptr addrspace(1) %object
}

; The body shows that the mark is wrong.
; [hooked] statepoint .. @refill
define ptr addrspace(1) @allocate_as_leaf() gc "plain" {
  %object = call ptr addrspace(1) @new(i64 8) "gc-leaf-function"
  ret ptr addrspace(1) %object
}

; [hooked] invoke token .. @refill .. landingpad
define ptr addrspace(1) @allocate_or_catch(ptr addrspace(1) %spare) gc "plain" personality ptr @personality {
entry:
  %object = invoke ptr addrspace(1) @new(i64 8) to label %done unwind label %pad
pad:
  %exception = landingpad token cleanup
  br label %done
done:
  %result = phi ptr addrspace(1) [ %object, %entry ], [ %spare, %pad ]
  call void @collect()
  ret ptr addrspace(1) %result
}

declare void @llvm.localescape(...)

; [hooked] alloca i32 .. @llvm.localescape .. br i1
define void @escapes_a_local() gc "hooked" {
  %object = call ptr addrspace(1) @new(i64 8)
  %local = alloca i32
  call void (...) @llvm.localescape(ptr %local)
  ret void
}
