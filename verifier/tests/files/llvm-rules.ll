; What LLVM's parser or verifier refuses, though lowering could do without the rule.

$group = comdat any

@inexact = global float 0.1 ; error: invalid-constant
@exact = global half 0x3E70000000000000
@too_small = global half 0x3E60000000000000 ; error: invalid-constant
@narrowed = global i64 trunc (i32 1 to i64) ; error: invalid-constant
@of_intrinsic = global ptr @llvm.trap ; error: invalid-constant
@not_zero = common global i32 1 ; error: invalid-global
@unseen = internal hidden global i32 1 ; error: invalid-global
@grouped = external global i32, comdat($group) ; error: invalid-global
@tinted = global i32 0, tinted ; error: unknown-keyword
@of_declaration = alias i8, ptr @plain ; error: invalid-global
@llvm.global_ctors = appending global [1 x ptr] [ptr @plain] ; error: invalid-global

declare void @plain()
declare noalias void @nothing() ; error: invalid-attribute
declare void @number(i32 nonnull) ; error: invalid-attribute
declare void @both(i8 signext zeroext) ; error: invalid-attribute
declare void @late(i8, i8, ptr sret(i8)) ; error: invalid-attribute
declare void @inlined() optnone ; error: invalid-attribute
declare void @misspelt() nounwnd ; error: unknown-keyword
declare void @misplaced(ptr nounwind) ; error: unknown-keyword
declare void @effects() memory(reed) ; error: unknown-keyword
declare fastcc void @variadic(...) ; error: invalid-global
declare novelcc void @convention() ; error: unknown-keyword

declare void @llvm.trap()
declare i32 @llvm.ctlz.i32(i32, i1)
declare i64 @llvm.sqrt.i64(i64)
declare i32 @personality(...)

define void @instructions(i32 %n, i1 %flag, ptr %p) {
  add exact i32 %n, 1 ; error: unknown-keyword
  icmp lt i32 %n, 1 ; error: unknown-keyword
  select fast i1 %flag, i32 1, i32 2 ; error: invalid-operand
  load atomic i32, ptr %p release, align 4 ; error: invalid-operand
  load atomic i32, ptr %p acquire ; error: invalid-operand
  store atomic i1 %flag, ptr %p release, align 1 ; error: invalid-operand
  atomicrmw fadd ptr %p, i32 1 seq_cst ; error: invalid-operand
  getelementptr { i8, i8 }, ptr %p, i64 0, i64 1 ; error: invalid-operand
  load i32, ptr %p, !range !{i64 0, i64 1} ; error: invalid-metadata
  load i32, ptr %p, !nonnull !{} ; error: invalid-metadata
  load i32, ptr %p, !tbaa !{!0, !0, i64 4} ; error: invalid-metadata
  call i32 @llvm.ctlz.i32(i32 %n, i1 %flag) ; error: invalid-call
  call i64 @llvm.sqrt.i64(i64 4) ; error: invalid-call
  call i32 @llvm.trap() ; error: invalid-call
  call i32 asm "", "=r,r"() ; error: invalid-call
  call void (...) %p(i32 nonnull %n) ; error: invalid-attribute
  store ptr @llvm.trap, ptr %p ; error: invalid-constant
  br i1 %flag, label %end, label %end, !prof !{!"branch_weights", i32 1} ; error: invalid-metadata
end:
  musttail call void @plain() ; error: invalid-call
  ret void
}

; It may be allowed, so it does not stop the other rules.
define ptr addrspace(1) @unknown_and_wrong(ptr addrspace(1) %object) brisk gc "unheard-of" { ; error: unknown-keyword ; error: unknown-strategy
  ret ptr addrspace(1) %object
}

declare i64 @tenure.address.p1(ptr addrspace(1))
declare i32 @tenure.address.p2(ptr addrspace(2)) ; error: invalid-global
declare ptr addrspace(1) @tenure.base(ptr) ; error: invalid-global
@tenure.keep_alive.p2 = global i8 0 ; error: invalid-global

define void @tenure.keep_alive(ptr addrspace(1) %object) { ; error: invalid-global
  ret void
}

define void @own_intrinsics(ptr addrspace(1) %object, ptr %p) personality ptr @personality {
  call i32 @tenure.address.p1(ptr addrspace(1) %object) ; error: invalid-call
  call void %p(ptr @tenure.address.p1) ; error: invalid-constant
  invoke i64 @tenure.address.p1(ptr addrspace(1) %object) to label %next unwind label %pad
next:
  invoke void @llvm.trap() to label %end unwind label %pad ; error: invalid-call
pad:
  landingpad i8 cleanup
  ret void
end:
  ret void
}

!0 = !{!"int", !1}
!1 = !{!"root"}
