; The base that a relocate names.

define ptr addrspace(1) @interior_pointer_as_its_own_base(ptr addrspace(1) %p) gc "strict" {
  %field = getelementptr i8, ptr addrspace(1) %p, i64 8
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %field) ]
  %r = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 0) ; error: wrong-base
  ret ptr addrspace(1) %r
}

define ptr addrspace(1) @the_collector_finds_bases(ptr addrspace(1) %p) gc "lenient" {
  %field = getelementptr i8, ptr addrspace(1) %p, i64 8
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %field) ]
  %r = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 0)
  ret ptr addrspace(1) %r
}

define ptr addrspace(1) @swapped_with_a_variable_offset(ptr addrspace(1) %p, i64 %i) gc "strict" {
  %element = getelementptr i64, ptr addrspace(1) %p, i64 %i
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %p, ptr addrspace(1) %element) ]
  %r = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 1, i32 0) ; error: wrong-base
  ret ptr addrspace(1) %r
}

define ptr addrspace(1) @first_field_is_the_base(ptr addrspace(1) %p) gc "strict" {
  %first = getelementptr { i64, i64 }, ptr addrspace(1) %p, i64 0, i32 0
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %first) ]
  %r = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 0)
  ret ptr addrspace(1) %r
}

define ptr addrspace(1) @null_as_the_base(ptr addrspace(1) %p) gc "strict" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) null, ptr addrspace(1) %p) ]
  %r = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 1) ; error: wrong-base
  ret ptr addrspace(1) %r
}

define void @merged_the_other_way(ptr addrspace(1) %p, ptr addrspace(1) %q, i1 %c) gc "strict" {
entry:
  %pf = getelementptr i8, ptr addrspace(1) %p, i64 8
  %qf = getelementptr i8, ptr addrspace(1) %q, i64 8
  br i1 %c, label %other, label %join
other:
  br label %join
join:
  %right = phi ptr addrspace(1) [ %q, %other ], [ %p, %entry ]
  %wrong = phi ptr addrspace(1) [ %q, %entry ], [ %p, %other ]
  %field = phi ptr addrspace(1) [ %pf, %entry ], [ %qf, %other ]
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %right, ptr addrspace(1) %wrong, ptr addrspace(1) %p, ptr addrspace(1) %field) ]
  %a = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 3)
  %b = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 1, i32 3) ; error: wrong-base
  %d = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 2, i32 3) ; error: wrong-base
  %e = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 3, i32 3) ; error: wrong-base
  ret void
}

define void @selects(ptr addrspace(1) %p, ptr addrspace(1) %q, i1 %c, i1 %d) gc "strict" {
  %pf = getelementptr i8, ptr addrspace(1) %p, i64 8
  %qf = getelementptr i8, ptr addrspace(1) %q, i64 8
  %base = select i1 %c, ptr addrspace(1) %p, ptr addrspace(1) %q
  %other = select i1 %d, ptr addrspace(1) %p, ptr addrspace(1) %q
  %field = select i1 %c, ptr addrspace(1) %pf, ptr addrspace(1) %qf
  %near = getelementptr i8, ptr addrspace(1) %base, i64 8
  %again = select i1 %c, ptr addrspace(1) %field, ptr addrspace(1) %near
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %base, ptr addrspace(1) %other, ptr addrspace(1) %field, ptr addrspace(1) %again) ]
  %a = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 2)
  %b = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 3)
  %e = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 1, i32 2) ; error: wrong-base
  ret void
}

define void @cursor(ptr addrspace(1) %p, ptr addrspace(1) %q) gc "strict" {
entry:
  br label %loop
loop:
  %base = phi ptr addrspace(1) [ %p, %entry ], [ %base.1, %loop ]
  %other = phi ptr addrspace(1) [ %q, %entry ], [ %other.1, %loop ]
  %cursor = phi ptr addrspace(1) [ %p, %entry ], [ %next, %loop ]
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %base, ptr addrspace(1) %other, ptr addrspace(1) %cursor) ]
  %base.1 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 0)
  %other.1 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 1, i32 1)
  %cursor.1 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 2)
  %wrong = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 1, i32 2) ; error: wrong-base
  %next = getelementptr i8, ptr addrspace(1) %cursor.1, i64 8
  br label %loop
}

define ptr addrspace(1) @derived_at_an_earlier_statepoint(ptr addrspace(1) %p) gc "strict" {
  %field = getelementptr i8, ptr addrspace(1) %p, i64 8
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %p, ptr addrspace(1) %field) ]
  %field.1 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 1)
  %u = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %field.1) ]
  %field.2 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %u, i32 0, i32 0) ; error: wrong-base
  ret ptr addrspace(1) %field.2
}

define ptr addrspace(1) @loaded_from_the_object(ptr addrspace(1) %p) gc "strict" {
  %child = load ptr addrspace(1), ptr addrspace(1) %p
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %p, ptr addrspace(1) %child) ]
  %r = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 1) ; error: wrong-base
  ret ptr addrspace(1) %r
}

define ptr addrspace(1) @result_of_an_inlined_allocator(ptr %top) gc "strict" {
  %chunk = load ptr addrspace(1), ptr %top
  %bumped = getelementptr i8, ptr addrspace(1) %chunk, i64 16
  %object = freeze ptr addrspace(1) %bumped, !tenure.base !{}
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %object) ]
  %r = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 0)
  ret ptr addrspace(1) %r
}

define i64 @lanes_swapped(ptr addrspace(1) %p, ptr addrspace(1) %q) gc "strict" {
  %a = insertelement <2 x ptr addrspace(1)> poison, ptr addrspace(1) %p, i32 0
  %b = insertelement <2 x ptr addrspace(1)> %a, ptr addrspace(1) %q, i32 1
  %c = insertelement <2 x ptr addrspace(1)> poison, ptr addrspace(1) %q, i32 0
  %d = insertelement <2 x ptr addrspace(1)> %c, ptr addrspace(1) %p, i32 1
  %e = getelementptr i8, <2 x ptr addrspace(1)> %b, i64 8
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(<2 x ptr addrspace(1)> %d, <2 x ptr addrspace(1)> %e) ]
  %r = call <2 x ptr addrspace(1)> @llvm.experimental.gc.relocate.v2p1(token %t, i32 0, i32 1) ; error: wrong-base
  ret i64 0
}

define ptr addrspace(1) @another_field({ptr addrspace(1),ptr addrspace(1)} %s) gc "strict" {
  %a = extractvalue {ptr addrspace(1),ptr addrspace(1)} %s, 0
  %b = extractvalue {ptr addrspace(1),ptr addrspace(1)} %s, 1
  %f = getelementptr i8, ptr addrspace(1) %b, i64 8
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %a, ptr addrspace(1) %f) ]
  %r = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 1) ; error: wrong-base
  ret ptr addrspace(1) %r
}

define ptr addrspace(1) @reloaded_from_a_slot(ptr addrspace(1) %p, ptr addrspace(1) %q) gc "strict" {
  %s = alloca ptr addrspace(1)
  store ptr addrspace(1) %q, ptr %s
  %a = load ptr addrspace(1), ptr %s
  %f = getelementptr i8, ptr addrspace(1) %a, i64 8
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %q, ptr addrspace(1) %f) ]
  %r = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 1)
  ret ptr addrspace(1) %r
}

define ptr addrspace(1) @raw_address_as_the_base(ptr addrspace(1) %p, ptr %raw) gc "strict" {
  %a = addrspacecast ptr %raw to ptr addrspace(1)
  %f = getelementptr i8, ptr addrspace(1) %p, i64 8
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %a, ptr addrspace(1) %f) ]
  %r = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 1) ; error: wrong-base
  ret ptr addrspace(1) %r
}

define ptr addrspace(1) @same_lane(<2 x ptr addrspace(1)> %objects) gc "strict" {
  %base = extractelement <2 x ptr addrspace(1)> %objects, i32 0
  %fields = getelementptr i8, <2 x ptr addrspace(1)> %objects, i64 8
  %swapped = shufflevector <2 x ptr addrspace(1)> %fields, <2 x ptr addrspace(1)> poison, <2 x i32> <i32 1, i32 0>
  %field = extractelement <2 x ptr addrspace(1)> %swapped, i32 1
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %base, ptr addrspace(1) %field) ]
  %r = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 1)
  %v = load ptr addrspace(1), ptr addrspace(1) %r
  ret ptr addrspace(1) %v
}

define ptr addrspace(1) @another_lane(<2 x ptr addrspace(1)> %objects) gc "strict" {
  %base = extractelement <2 x ptr addrspace(1)> %objects, i32 0
  %fields = getelementptr i8, <2 x ptr addrspace(1)> %objects, i64 8
  %swapped = shufflevector <2 x ptr addrspace(1)> %fields, <2 x ptr addrspace(1)> poison, <2 x i32> <i32 1, i32 0>
  %field = extractelement <2 x ptr addrspace(1)> %swapped, i32 0
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %base, ptr addrspace(1) %field) ]
  %r = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 1) ; error: wrong-base
  %v = load ptr addrspace(1), ptr addrspace(1) %r
  ret ptr addrspace(1) %v
}

define ptr addrspace(1) @same_member([2 x ptr addrspace(1)] %objects) gc "strict" {
  %base = extractvalue [2 x ptr addrspace(1)] %objects, 0
  %other = extractvalue [2 x ptr addrspace(1)] %objects, 0
  %field = getelementptr i8, ptr addrspace(1) %other, i64 8
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %base, ptr addrspace(1) %field) ]
  %r = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 1)
  %v = load ptr addrspace(1), ptr addrspace(1) %r
  ret ptr addrspace(1) %v
}

declare void @collect()
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)
