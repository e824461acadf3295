; A stale reference may be compared with null, or with another of its own age.

define i1 @with_a_sentinel(ptr addrspace(1) %p) gc "strict" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %c = icmp eq ptr addrspace(1) %p, inttoptr (i64 8 to ptr addrspace(1)) ; error: stale-comparison
  ret i1 %c
}

define i1 @after_two_statepoints(ptr addrspace(1) %p, ptr addrspace(1) %q) gc "strict" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %field = getelementptr i8, ptr addrspace(1) %q, i64 8
  %u = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %c = icmp ult ptr addrspace(1) %p, %field
  ret i1 %c
}

define i1 @both_relocated_once(ptr addrspace(1) %p, ptr addrspace(1) %q) gc "strict" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %p, ptr addrspace(1) %q) ]
  %p.1 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 0)
  %q.1 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 1, i32 1)
  %u = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %same_age = icmp eq ptr addrspace(1) %p.1, %q.1
  %other_age = icmp eq ptr addrspace(1) %p.1, %q ; error: stale-comparison
  %c = and i1 %same_age, %other_age
  ret i1 %c
}

define void @with_the_previous_trip(ptr %global) gc "strict" {
entry:
  br label %loop
loop:
  %previous = phi ptr addrspace(1) [ null, %entry ], [ %current, %loop ]
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %current = load ptr addrspace(1), ptr %global
  %u = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %c = icmp eq ptr addrspace(1) %previous, %current ; error: stale-comparison
  br i1 %c, label %done, label %loop
done:
  ret void
}

define i1 @with_a_safepoint_on_one_path(ptr addrspace(1) %p, ptr addrspace(1) %q, i1 %c) gc "strict" {
entry:
  br i1 %c, label %a, label %b
a:
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  br label %b
b:
  %n = icmp eq ptr addrspace(1) %p, %q
  ret i1 %n
}

define i1 @merged_side_by_side(ptr addrspace(1) %p, ptr addrspace(1) %q, ptr %global, i1 %c) gc "strict" {
entry:
  br i1 %c, label %a, label %b
a:
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %r = load ptr addrspace(1), ptr %global
  %s = getelementptr i8, ptr addrspace(1) %r, i64 8
  %u = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  br label %b
b:
  %left = phi ptr addrspace(1) [ %p, %entry ], [ %r, %a ]
  %right = phi ptr addrspace(1) [ %q, %entry ], [ %s, %a ]
  %mixed = phi ptr addrspace(1) [ %q, %entry ], [ %q, %a ]
  %same_age = icmp eq ptr addrspace(1) %left, %right
  %other_age = icmp eq ptr addrspace(1) %left, %mixed ; error: stale-comparison
  %both = and i1 %same_age, %other_age
  ret i1 %both
}

define i64 @distance_without_a_tag(ptr addrspace(1) %p) gc "strict" {
  %tagged = getelementptr i8, ptr addrspace(1) %p, i64 33
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %bits = ptrtoint ptr addrspace(1) %tagged to i64
  %address = and i64 %bits, -8
  %base = ptrtoint ptr addrspace(1) %p to i64
  %distance = sub i64 %address, %base
  %again = ptrtoint ptr addrspace(1) %tagged to i64 ; error: stale-reference
  %line = and i64 %again, -64
  %both = add i64 %distance, %line
  ret i64 %both
}

define i8 @half_of_a_distance_sunk(ptr addrspace(1) %p, i64 %index, ptr %global) gc "strict" {
  %inside = getelementptr i8, ptr addrspace(1) %p, i64 %index
  %base = ptrtoint ptr addrspace(1) %p to i64
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %bits = ptrtoint ptr addrspace(1) %inside to i64
  %distance = sub i64 %bits, %base
  %moved = load ptr addrspace(1), ptr %global
  %u = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %moved) ]
  %moved.1 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %u, i32 0, i32 0)
  %again = getelementptr i8, ptr addrspace(1) %moved.1, i64 %distance
  %byte = load i8, ptr addrspace(1) %again
  ret i8 %byte
}

declare void @collect()
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)
