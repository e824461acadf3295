; Uses of a reference after a statepoint that did not relocate it.

define i64 @through_a_phi_and_an_offset(ptr %global, i1 %c) gc "strict" {
entry:
  %loaded = load ptr addrspace(1), ptr %global
  br i1 %c, label %slow, label %join
slow:
  %between = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  br label %join
join:
  %m = phi ptr addrspace(1) [ null, %entry ], [ %loaded, %slow ]
  %merged = getelementptr i8, ptr addrspace(1) %m, i64 8
  %v = load i64, ptr addrspace(1) %merged ; error: stale-reference
  ret i64 %v
}

define ptr addrspace(1) @through_a_select(ptr addrspace(1) %p, ptr addrspace(1) %q, i1 %c) gc "strict" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %p) ]
  %p.1 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 0)
  %either = select i1 %c, ptr addrspace(1) %p.1, ptr addrspace(1) %q
  %frozen = freeze ptr addrspace(1) %either
  ret ptr addrspace(1) %frozen ; error: stale-reference
}

define void @every_use_is_reported(ptr addrspace(1) %p) gc "strict" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  store i64 0, ptr addrspace(1) %p ; error: stale-reference
  %old = atomicrmw add ptr addrspace(1) %p, i64 1 seq_cst ; error: stale-reference
  %u = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "deopt"(ptr addrspace(1) %p) ] ; error: stale-reference
  ret void
}

define void @after_an_inner_loop(ptr addrspace(1) %p, i1 %c) gc "strict" {
entry:
  br label %outer
outer:
  store i64 0, ptr addrspace(1) %p ; error: stale-reference
  br label %inner
inner:
  br i1 %c, label %call, label %outer
call:
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  br label %inner
}

define void @in_an_irreducible_loop(ptr addrspace(1) %p, i1 %c) gc "strict" {
entry:
  br i1 %c, label %left, label %right
left:
  store i64 0, ptr addrspace(1) %p ; error: stale-reference
  br label %right
right:
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  br label %left
}

define void @defined_anew_on_each_trip(ptr %global) gc "strict" {
entry:
  br label %loop
loop:
  %p = load ptr addrspace(1), ptr %global
  br label %body
body:
  store i64 0, ptr addrspace(1) %p
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  br label %loop
}

define void @safepoint_on_a_path_that_leaves(ptr addrspace(1) %p, i1 %c) gc "strict" {
entry:
  br i1 %c, label %leave, label %stay
leave:
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  ret void
stay:
  store i64 0, ptr addrspace(1) %p
  ret void
}

define ptr addrspace(1) @phi_on_the_normal_edge(ptr addrspace(1) %p, i1 %c) gc "strict" personality ptr @personality {
entry:
  br i1 %c, label %try, label %join
try:
  %t = invoke token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) to label %join unwind label %pad
pad:
  %lp = landingpad token cleanup
  ret ptr addrspace(1) null
join:
  %m = phi ptr addrspace(1) [ %p, %entry ], [ %p, %try ]
  ret ptr addrspace(1) %m ; error: stale-reference
}

define i64 @as_a_number(ptr addrspace(1) %p) gc "strict" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %bits = ptrtoint ptr addrspace(1) %p to i64 ; error: stale-reference
  ret i64 %bits
}

define i64 @distance_between_two_of_one_age(ptr addrspace(1) %p, ptr addrspace(1) %q) gc "strict" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %a = ptrtoint ptr addrspace(1) %p to i64
  %b = ptrtoint ptr addrspace(1) %q to i64
  %distance = sub i64 %a, %b
  ret i64 %distance
}

define i64 @distance_between_two_ages(ptr addrspace(1) %p, ptr addrspace(1) %q) gc "strict" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %q) ]
  %q.1 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 0)
  %a = ptrtoint ptr addrspace(1) %p to i64 ; error: stale-reference
  %b = ptrtoint ptr addrspace(1) %q.1 to i64
  %distance = sub i64 %a, %b
  ret i64 %distance
}

define void @behind_a_false_branch(ptr addrspace(1) %p) gc "strict" {
entry:
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  br i1 false, label %never, label %done
never:
  store i64 0, ptr addrspace(1) %p
  br label %done
done:
  ret void
}

define ptr addrspace(1) @after_a_call_that_never_returns(ptr addrspace(1) %p, i1 %c) gc "strict" {
entry:
  br i1 %c, label %fail, label %done
fail:
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  call void @throw()
  br label %done
done:
  ret ptr addrspace(1) %p
}

define void @stack_object_in_the_managed_space() gc "strict" {
  %object = alloca i64
  %p = addrspacecast ptr %object to ptr addrspace(1)
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  store i64 0, ptr addrspace(1) %p
  ret void
}

define void @raw_address_cast_into_the_managed_space(ptr %raw) gc "strict" {
  %p = addrspacecast ptr %raw to ptr addrspace(1)
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  store i64 0, ptr addrspace(1) %p ; error: stale-reference
  ret void
}

define void @only_the_strategys_space(ptr addrspace(1) %p, ptr addrspace(10) %q) gc "space10" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  store i64 0, ptr addrspace(1) %p
  store i64 0, ptr addrspace(10) %q ; error: stale-reference
  ret void
}

define ptr addrspace(1) @result_taken_late() gc "strict" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(ptr addrspace(1) ()) @make, i32 0, i32 0, i32 0, i32 0)
  %u = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %r = call ptr addrspace(1) @llvm.experimental.gc.result.p1(token %t) ; error: stale-token
  ret ptr addrspace(1) %r
}

define ptr addrspace(1) @relocate_after_a_statepoint_on_one_path(ptr addrspace(1) %p, i1 %c) gc "strict" {
entry:
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %p) ]
  br i1 %c, label %again, label %done
again:
  %u = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  br label %done
done:
  %p.1 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 0) ; error: stale-token
  ret ptr addrspace(1) %p.1
}

define void @nothing_moves_but_one_is_not_reported(ptr addrspace(1) %p, ptr addrspace(1) %q) gc "pinned" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %p) ]
  %p.1 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 0)
  store i64 0, ptr addrspace(1) %p
  store i64 0, ptr addrspace(1) %q ; error: stale-reference
  ret void
}

define void @only_hints(ptr addrspace(1) %p) gc "strict" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  call void @llvm.assume(i1 true) [ "nonnull"(ptr addrspace(1) %p) ]
  call void @llvm.prefetch.p1(ptr addrspace(1) %p, i32 0, i32 0, i32 1)
  ret void
}

define i64 @only_its_tag(ptr addrspace(1) %p) gc "strict" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %b = ptrtoint ptr addrspace(1) %p to i64
  %n = and i64 %b, 1
  ret i64 %n
}

define ptr addrspace(1) @statepoint_around_a_leaf(ptr addrspace(1) %p) gc "strict" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @tick, i32 0, i32 0, i32 0, i32 0)
  ret ptr addrspace(1) %p ; error: stale-reference
}

declare void @collect()
declare ptr addrspace(1) @make()
declare i32 @personality(...)
declare void @throw() noreturn
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)
declare ptr addrspace(1) @llvm.experimental.gc.result.p1(token)
declare void @tick() "gc-leaf-function"
