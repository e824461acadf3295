; What `check_strategy` lowers. The strategy's own address space takes the place of the one here.
declare void @probe.collect()
declare void @probe.use(ptr addrspace(1))

define ptr addrspace(1) @probe.keeps_two(ptr addrspace(1) %object) gc "probe" {
  %first = load ptr addrspace(1), ptr addrspace(1) %object
  %second = load ptr addrspace(1), ptr addrspace(1) %first
  call void @probe.collect()
  store ptr addrspace(1) %first, ptr addrspace(1) %object
  call void @probe.collect()
  store ptr addrspace(1) %second, ptr addrspace(1) %first
  ret ptr addrspace(1) %second
}

define void @probe.lends(ptr addrspace(1) %object) gc "probe" {
  %field = load ptr addrspace(1), ptr addrspace(1) %object
  call void @probe.use(ptr addrspace(1) %field)
  ret void
}

define ptr addrspace(1) @probe.loops(ptr addrspace(1) %object, i64 %count) gc "probe" {
entry:
  %kept = load ptr addrspace(1), ptr addrspace(1) %object
  %is_empty = icmp eq i64 %count, 0
  br i1 %is_empty, label %empty, label %loop
empty:
  ret ptr addrspace(1) null
loop:
  %left = phi i64 [ %count, %entry ], [ %fewer, %loop ]
  %next = load ptr addrspace(1), ptr addrspace(1) %kept
  call void @probe.collect()
  store ptr addrspace(1) %next, ptr addrspace(1) %object
  %fewer = sub i64 %left, 1
  %is_done = icmp eq i64 %fewer, 0
  br i1 %is_done, label %done, label %loop
done:
  ret ptr addrspace(1) %kept
}

define ptr addrspace(1) @probe.keeps_in_memory(ptr addrspace(1) %object) gc "probe" {
  %local = alloca ptr addrspace(1)
  %field = load ptr addrspace(1), ptr addrspace(1) %object
  store volatile ptr addrspace(1) %field, ptr %local
  call void @probe.collect()
  %again = load volatile ptr addrspace(1), ptr %local
  ret ptr addrspace(1) %again
}

; One slot has no value yet at the first safepoint.
define void @probe.fills_late(ptr addrspace(1) %object) gc "probe" {
  call void @probe.collect()
  %field = load ptr addrspace(1), ptr addrspace(1) %object
  call void @probe.collect()
  store ptr addrspace(1) %field, ptr addrspace(1) %object
  ret void
}
