; IR that is not well formed.

@list = appending global i32 0 ; error: invalid-global

define void @back_to_the_entry() {
entry:
  br label %entry ; error: invalid-block
}

define i32 @types(float %x, i64 %n, ptr %p) {
  %a = add float %x, %x ; error: invalid-operand
  %b = zext i64 %n to i32 ; error: invalid-operand
  %c = bitcast ptr %p to ptr addrspace(1) ; error: invalid-operand
  %d = load i64, i64 %n ; error: invalid-operand
  %e = icmp eq float %x, %x ; error: invalid-operand
  ret i64 %n ; error: invalid-operand
}

define void @repeated_case(i32 %n) {
entry:
  switch i32 %n, label %done [ i32 1, label %done i32 1, label %done ] ; error: invalid-operand
done:
  ret void
}

define void @phis(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %join, label %join
orphan:
  br label %join
join:
  %right = phi i32 [ %x, %entry ], [ 0, %orphan ], [ %x, %entry ]
  %short = phi i32 [ %x, %entry ], [ %x, %entry ] ; error: invalid-phi
  %torn = phi i32 [ %x, %entry ], [ %y, %entry ], [ 0, %orphan ] ; error: invalid-phi
  %stranger = phi i32 [ %x, %entry ], [ %x, %entry ], [ 0, %join ] ; error: invalid-phi
  ret void
}

define void @late_phi() {
entry:
  br label %next
next:
  call void @tick()
  %n = phi i32 [ 0, %entry ] ; error: invalid-phi
  ret void
}

define i32 @dominance(i1 %c) {
entry:
  %early = add i32 %early, 1 ; error: undominated-use
  br i1 %c, label %then, label %join
then:
  %x = add i32 1, 2
  br label %join
orphan:
  %anything = add i32 %x, %anything
  unreachable
join:
  ret i32 %x ; error: undominated-use
}

define ptr addrspace(1) @result_on_the_unwind_path() personality ptr @personality {
entry:
  %p = invoke ptr addrspace(1) @make() to label %done unwind label %pad
pad:
  %lp = landingpad token cleanup
  ret ptr addrspace(1) %p ; error: undominated-use
done:
  ret ptr addrspace(1) %p
}

define void @pads(i1 %c) personality ptr @personality {
entry:
  br i1 %c, label %pad, label %try ; error: invalid-pad
try:
  invoke void @collect() to label %done unwind label %done ; error: invalid-pad
pad:
  %lp = landingpad token cleanup
  ret void
other:
  %typed = landingpad { ptr, i32 } cleanup ; error: invalid-pad
  ret void
done:
  ret void
}

define void @no_personality() {
  resume i32 0 ; error: invalid-pad
}

define void @calls() {
  call void @collect() [ "deopt"(), "deopt"() ] ; error: invalid-call
  musttail call void @collect() ; error: invalid-call
  call void @tick()
  ret void
}

declare void @collect()
declare ptr addrspace(1) @make()
declare void @tick() "gc-leaf-function"
declare i32 @personality(...)
