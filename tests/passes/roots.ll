; run: lower --check
target triple = "x86_64-unknown-linux-gnu"

declare void @collect()
declare void @take(ptr addrspace(1))
declare ptr addrspace(1) @new()

; [moving slots] 0 alloca
; [shadow gcroot] 0 store
define void @holds_nothing(ptr addrspace(1) %argument) gc "moving" {
  call void @take(ptr addrspace(1) %argument)
  ret void
}

; [slots] 1 alloca [1 x ptr addrspace(1)]
; [shadow] 1 alloca { ptr, ptr, [0 x ptr], [1 x ptr addrspace(1)] }
; [gcroot] 1 @llvm.gcroot
define void @one_after_the_other(ptr addrspace(1) %first) gc "moving" {
  call void @collect()
  store i64 0, ptr addrspace(1) %first
  %second = call ptr addrspace(1) @new()
  call void @collect()
  store i64 0, ptr addrspace(1) %second
  ret void
}

; [shadow] @collect() .. @tlsdesc .. load ptr addrspace(1) .. call void @take(
; [moving] 1 gc.relocate
; [pinned] 0 gc.relocate
; [pinned] 0 load
; [pinned] 1 store
; [pinned] 1 "deopt"
define void @passes_on(ptr addrspace(1) %object) gc "moving" {
  call void @collect()
  call void @take(ptr addrspace(1) %object)
  ret void
}

; [moving] "gc-live"(ptr addrspace(1) %object) .. gc.relocate .. getelementptr inbounds i64
; [moving] 1 gc.relocate
; [plain] @collect() .. load .. asm sideeffect "", "r"(ptr addrspace(1) %object)
define i64 @derives_again(ptr addrspace(1) %object, i64 %index) gc "moving" {
  %element = getelementptr inbounds i64, ptr addrspace(1) %object, i64 %index
  call void @collect()
  %value = load i64, ptr addrspace(1) %element
  ret i64 %value
}

@static = addrspace(1) global [2 x i64] zeroinitializer

; [moving] 0 gc.relocate
define i64 @never_moves(i64 %index) gc "moving" {
  %element = getelementptr i64, ptr addrspace(1) @static, i64 %index
  call void @collect()
  %value = load i64, ptr addrspace(1) %element
  ret i64 %value
}

; [moving] 0 alloca
; [moving] 1 gc.relocate
define ptr addrspace(1) @promotes(ptr addrspace(1) %object) noinline optnone gc "moving" {
  %slot = alloca ptr addrspace(1)
  store ptr addrspace(1) %object, ptr %slot
  call void @collect()
  %loaded = load ptr addrspace(1), ptr %slot
  ret ptr addrspace(1) %loaded
}

; [moving shadow] 1 musttail call
define tailcc void @loops_for_ever(ptr addrspace(1) %state) gc "moving" {
  call void @collect()
  tail call tailcc void @loops_for_ever(ptr addrspace(1) %state)
  ret void
}

; [shadow] @tlsdesc .. %1 = load ptr .. @setjmp .. @tlsdesc .. store ptr %1
define void @catches(ptr %buffer) gc "moving" {
  %again = call i32 @setjmp(ptr %buffer)
  ret void
}

; [moving shadow] 0 invariant
; [moving shadow] 0 dereferenceable
; [moving shadow] 0 !tbaa
; [moving shadow] 1 !nonnull
define ptr addrspace(1) @strips(ptr addrspace(1) %object) gc "moving" {
  %new = call dereferenceable(8) ptr addrspace(1) @new()
  %field = load ptr addrspace(1), ptr addrspace(1) %object, !invariant.load !0, !nonnull !0, !tbaa !1
  ret ptr addrspace(1) %field
}

declare i32 @setjmp(ptr) returns_twice

!0 = !{}
!1 = !{!2, !2, i64 0, i64 1}
!2 = !{!"constant", !3, i64 0}
!3 = !{!"root"}

declare void @llvm.localescape(...)

; [shadow] alloca i32 .. @llvm.localescape .. invoke void @collect
define ptr addrspace(1) @escapes_a_local(ptr addrspace(1) %object) gc "moving" {
  call void @collect()
  %local = alloca i32
  call void (...) @llvm.localescape(ptr %local)
  ret ptr addrspace(1) %object
}

declare i32 @save_state(ptr) returns_twice "gc-leaf-function"
declare i32 @any_personality(...)

; [shadow] @tlsdesc .. @save_state .. @tlsdesc .. @collect
define ptr addrspace(1) @keeps_a_slot_past_setjmp(ptr addrspace(1) %object, ptr %buffer) gc "moving" {
  %slot = alloca ptr addrspace(1)
  store volatile ptr addrspace(1) %object, ptr %slot
  %code = call i32 @save_state(ptr %buffer)
  call void @collect()
  %again = load volatile ptr addrspace(1), ptr %slot
  ret ptr addrspace(1) %again
}

; [shadow] 2 @tlsdesc
; [shadow] @tlsdesc .. load ptr .. @save_state .. store ptr .. br label %done
define void @invokes_setjmp(ptr %buffer) gc "moving" personality ptr @any_personality {
  %code = invoke i32 @save_state(ptr %buffer) to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } cleanup
  br label %done
done:
  ret void
}

; [slots shadow] br i1 %early .. store ptr addrspace(1) %object .. @collect
define ptr addrspace(1) @stores_only_where_it_collects(ptr addrspace(1) %object, i1 %early) gc "moving" {
  br i1 %early, label %leave, label %work
leave:
  ret ptr addrspace(1) %object
work:
  call void @collect()
  ret ptr addrspace(1) %object
}

declare void @collect_rarely() cold

; [slots] 2 store ptr addrspace(1)
; [slots] 2 load ptr addrspace(1), ptr %slot
; [slots] store ptr addrspace(1) %object .. loop: .. slow: .. store ptr addrspace(1) %node .. @collect_rarely .. load .. load .. latch:
define void @keeps_a_cold_call_out_of_its_loop(ptr addrspace(1) %object, i1 %stop, i1 %more) gc "moving" {
entry:
  br label %loop
loop:
  %node = phi ptr addrspace(1) [ %object, %entry ], [ %next, %latch ]
  br i1 %stop, label %slow, label %latch
slow:
  call void @collect_rarely()
  br label %latch
latch:
  store i64 0, ptr addrspace(1) %object
  %next = load ptr addrspace(1), ptr addrspace(1) %node
  br i1 %more, label %loop, label %done
done:
  ret void
}

; [slots] 0 phi
; [slots] 2 store ptr addrspace(1)
; [slots] 1 load ptr addrspace(1), ptr %slot
define ptr addrspace(1) @merges_in_one_slot(ptr addrspace(1) %object, i1 %other) gc "moving" {
entry:
  call void @collect()
  br i1 %other, label %step, label %join
step:
  %next = load ptr addrspace(1), ptr addrspace(1) null
  br label %join
join:
  %either = phi ptr addrspace(1) [ %object, %entry ], [ %next, %step ]
  call void @collect()
  ret ptr addrspace(1) %either
}

; [moving] 0 gc.relocate
; [moving] 1 load
define ptr addrspace(1) @takes_slots_where_they_are_cheaper(ptr addrspace(1) %object) gc "moving" {
  call void @collect()
  call void @collect()
  call void @collect()
  call void @collect()
  ret ptr addrspace(1) %object
}
