; References that wait in stack memory.

define ptr addrspace(1) @run_covers_one_of_two(ptr addrspace(1) %p) gc "strict" {
  %slots = alloca [2 x ptr addrspace(1)]
  %at = ptrtoint ptr %slots to i64
  %second = getelementptr ptr addrspace(1), ptr %slots, i64 1
  store ptr addrspace(1) %p, ptr %slots
  store ptr addrspace(1) %p, ptr %second
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "deopt"(i64 %at, i64 0, i64 1, i64 8, i32 2119041025) ]
  %a = load ptr addrspace(1), ptr %slots
  %b = load ptr addrspace(1), ptr %second ; error: unreported-slot
  store ptr addrspace(1) %a, ptr addrspace(1) %b
  ret ptr addrspace(1) %a
}

define ptr addrspace(1) @reports_only_the_slots_in_use(ptr addrspace(1) %p) gc "strict" {
  %slots = alloca [2 x ptr addrspace(1)]
  %at = ptrtoint ptr %slots to i64
  %second = getelementptr ptr addrspace(1), ptr %slots, i64 1
  store ptr addrspace(1) %p, ptr %slots
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "deopt"(i64 %at, i64 0, i64 1, i64 8, i32 2119041025) ]
  %a = load ptr addrspace(1), ptr %slots
  store ptr addrspace(1) %a, ptr %second
  %u = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "deopt"(i64 %at, i64 8, i64 1, i64 8, i32 2119041025) ]
  %b = load ptr addrspace(1), ptr %second
  ret ptr addrspace(1) %b
}

define void @reports_a_slot_that_was_left_out(ptr addrspace(1) %p) gc "strict" {
  %slots = alloca [2 x ptr addrspace(1)]
  %at = ptrtoint ptr %slots to i64
  %second = getelementptr ptr addrspace(1), ptr %slots, i64 1
  store ptr addrspace(1) %p, ptr %slots
  store ptr addrspace(1) %p, ptr %second
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "deopt"(i64 %at, i64 0, i64 1, i64 8, i32 2119041025) ]
  %u = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "deopt"(i64 %at, i64 0, i64 2, i64 8, i32 2119041025) ] ; error: uninitialized-root
  ret void
}

define ptr addrspace(1) @reported_at_one_of_two(ptr addrspace(1) %p) gc "strict" {
  %slot = alloca ptr addrspace(1)
  store ptr addrspace(1) %p, ptr %slot
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr %slot) ]
  %a = load ptr addrspace(1), ptr %slot
  call void @peek(ptr addrspace(1) %a)
  %u = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %b = load ptr addrspace(1), ptr %slot ; error: unreported-slot
  ret ptr addrspace(1) %b
}

define ptr addrspace(1) @overwritten_on_one_path(ptr addrspace(1) %p, i1 %c) gc "strict" {
entry:
  %slot = alloca ptr addrspace(1)
  store ptr addrspace(1) %p, ptr %slot
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  br i1 %c, label %clear, label %join
clear:
  store ptr addrspace(1) null, ptr %slot
  br label %join
join:
  %again = load ptr addrspace(1), ptr %slot ; error: unreported-slot
  ret ptr addrspace(1) %again
}

define void @on_the_next_trip(ptr addrspace(1) %p) gc "strict" {
entry:
  %slot = alloca ptr addrspace(1)
  store ptr addrspace(1) %p, ptr %slot
  br label %loop
loop:
  %again = load ptr addrspace(1), ptr %slot ; error: unreported-slot
  call void @peek(ptr addrspace(1) %again)
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  br label %loop
}

define ptr addrspace(1) @holds_only_null() gc "strict" {
  %slot = alloca ptr addrspace(1)
  store ptr addrspace(1) null, ptr %slot
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %again = load ptr addrspace(1), ptr %slot
  ret ptr addrspace(1) %again
}

define i1 @only_tested_for_null(ptr addrspace(1) %p) gc "strict" {
  %slot = alloca ptr addrspace(1)
  store ptr addrspace(1) %p, ptr %slot
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %again = load ptr addrspace(1), ptr %slot
  %none = icmp eq ptr addrspace(1) %again, null
  ret i1 %none
}

define i64 @data_beside_a_reference(ptr addrspace(1) %p, ptr addrspace(1) %heap) gc "strict" {
  %record = alloca { ptr addrspace(1), i64 }
  %count = getelementptr i8, ptr %record, i64 8
  store ptr addrspace(1) %p, ptr %record
  store i64 1, ptr %count
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %heap) ]
  %heap.1 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 0)
  %n = load i64, ptr %count
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %heap.1, ptr %record, i64 16, i1 false) ; error: unreported-slot
  ret i64 %n
}

define ptr addrspace(1) @by_index(ptr addrspace(1) %p, i64 %i, i64 %j) gc "strict" {
  %array = alloca [100 x ptr addrspace(1)]
  %to = getelementptr ptr addrspace(1), ptr %array, i64 %i
  store ptr addrspace(1) %p, ptr %to
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %from = getelementptr ptr addrspace(1), ptr %array, i64 %j
  %again = load ptr addrspace(1), ptr %from ; error: unreported-slot
  ret ptr addrspace(1) %again
}

define ptr addrspace(1) @filled_by_the_callee() gc "strict" {
  %out = alloca ptr addrspace(1)
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void (ptr)) @use, i32 1, i32 0, ptr %out, i32 0, i32 0)
  %a = load ptr addrspace(1), ptr %out
  call void @peek(ptr addrspace(1) %a)
  %u = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %b = load ptr addrspace(1), ptr %out ; error: unreported-slot
  ret ptr addrspace(1) %b
}

define void @read_by_the_callee(ptr addrspace(1) %p) gc "strict" {
  %slot = alloca ptr addrspace(1)
  store ptr addrspace(1) %p, ptr %slot
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %u = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void (ptr)) @use, i32 1, i32 0, ptr %slot, i32 0, i32 0) ; error: unreported-slot
  ret void
}

define ptr addrspace(1) @passed_by_value(ptr byval({ ptr addrspace(1) }) %copy) gc "strict" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %p = load ptr addrspace(1), ptr %copy ; error: unreported-slot
  ret ptr addrspace(1) %p
}

define void @reported_too_early(ptr addrspace(1) %p) gc "strict" {
  %slots = alloca [2 x ptr addrspace(1)]
  %at = ptrtoint ptr %slots to i64
  store ptr addrspace(1) %p, ptr %slots
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "deopt"(i64 %at, i64 0, i64 2, i64 8, i32 2119041025) ] ; error: uninitialized-root
  ret void
}

define void @tag_without_runs() gc "strict" {
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "deopt"(i64 0, i32 2119041025) ] ; error: invalid-roots
  ret void
}

define ptr addrspace(1) @gcroot_slots(ptr addrspace(1) %p) "tenure-format"="1" "tenure-strategy"="tables" gc "erlang" {
  %root = alloca ptr addrspace(1)
  %plain = alloca ptr addrspace(1)
  call void @llvm.gcroot(ptr %root, ptr null)
  store ptr addrspace(1) %p, ptr %root
  store ptr addrspace(1) %p, ptr %plain
  call void @collect()
  %a = load ptr addrspace(1), ptr %root
  %b = load ptr addrspace(1), ptr %plain ; error: unreported-slot
  store ptr addrspace(1) %a, ptr addrspace(1) %b
  ret ptr addrspace(1) %p ; error: stale-reference
}

define ptr addrspace(1) @overwritten_field_by_field(ptr addrspace(1) %p) gc "strict" {
  %s = alloca {ptr addrspace(1), ptr addrspace(1)}
  %f = getelementptr i8, ptr %s, i64 8
  store ptr addrspace(1) %p, ptr %s
  store ptr addrspace(1) %p, ptr %f
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %p) ]
  %q = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %t, i32 0, i32 0)
  store ptr addrspace(1) %q, ptr %s
  store ptr addrspace(1) %q, ptr %f
  %l = load {ptr addrspace(1),ptr addrspace(1)}, ptr %s
  %x = extractvalue {ptr addrspace(1),ptr addrspace(1)} %l, 1
  ret ptr addrspace(1) %x
}

define i64 @loaded_only_for_its_data(ptr addrspace(1) %p) gc "strict" {
  %s = alloca {ptr addrspace(1), i64}
  %v = insertvalue {ptr addrspace(1),i64} zeroinitializer, ptr addrspace(1) %p, 0
  store {ptr addrspace(1),i64} %v, ptr %s
  %t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0)
  %l = load {ptr addrspace(1),i64}, ptr %s
  %x = extractvalue {ptr addrspace(1),i64} %l, 1
  ret i64 %x
}

define ptr addrspace(1) @interior_pointer_in_a_root(ptr addrspace(1) %p) gc "strict" {
  %s = alloca ptr addrspace(1)
  %f = getelementptr i8, ptr addrspace(1) %p, i64 8
  store ptr addrspace(1) %f, ptr %s ; error: interior-pointer
  %u = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void ()) @collect, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr %s) ]
  %l = load ptr addrspace(1), ptr %s
  ret ptr addrspace(1) %l
}

define void @lent_to_a_callee_that_collects(ptr addrspace(1) %p) gc "strict" {
  %s = alloca ptr addrspace(1)
  store ptr addrspace(1) %p, ptr %s
  %u = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0, ptr elementtype(void (ptr)) @use, i32 1, i32 0, ptr %s, i32 0, i32 0) ; error: unreported-slot
  ret void
}

declare void @collect()
declare void @use(ptr)
declare void @peek(ptr addrspace(1)) "gc-leaf-function"
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)
declare void @llvm.gcroot(ptr, ptr)
