target datalayout = "ni:1"
module asm ".ifndef .Ltenure_entry"
module asm ".weakref tenure_stack_map, __LLVM_StackMaps"
module asm ".pushsection gc_stackmaps,\22awR\22,%progbits; .p2align 3; .Ltenure_entry: .dc.a tenure_stack_map; .popsection"
module asm ".pushsection .llvm_stackmaps,\22a\22,%progbits; .popsection"
module asm ".pushsection .llvm_stackmaps,\22awR\22,%progbits,unique,32334; .popsection"
module asm ".endif"
module asm ".ifndef .Ltenure_object"
module asm ".pushsection .bss; .Ltenure_object: .zero 1; .popsection"
module asm ".pushsection .text; .long .Ltenure_object - .; .popsection"
module asm ".endif"

@tenure_mmtk_buffer = external thread_local(initialexec) global ptr
@tenure_mmtk_stopping = external dso_local global i8
@tenure_mmtk_log_bits = weak_odr dso_local global ptr null

declare void @tenure_print(i64)
declare i64 @tenure_collections()
declare i64 @atol(ptr) #0

define internal ptr addrspace(1) @box(i64 %n) #1 section ".text" gc "statepoint-example" {
  %stopping.1 = load atomic i8, ptr @tenure_mmtk_stopping monotonic, align 1
  %go.2 = icmp eq i8 %stopping.1, 0
  br i1 %go.2, label %done.4, label %slow.3, !prof !0

slow.3:
  %1 = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(void ()) @tenure_mmtk_poll_slow, i32 0, i32 0, i32 0, i32 0)
  br label %done.4

done.4:
  %buffer.5 = load ptr, ptr @tenure_mmtk_buffer
  %limit.at.6 = getelementptr i8, ptr %buffer.5, i64 8
  %cursor.7 = load i64, ptr %buffer.5
  %limit.8 = load i64, ptr %limit.at.6
  %padded.9 = add i64 8, 15
  %header.and.data.10 = and i64 %padded.9, -8
  %fields.11 = shl i64 0, 3
  %size.12 = add i64 %header.and.data.10, %fields.11
  %end.13 = add i64 %cursor.7, %size.12
  %fits.14 = icmp ule i64 %end.13, %limit.8
  %few.15 = icmp ult i64 0, 256
  %short.16 = icmp ult i64 8, 2048
  %small.17 = and i1 %few.15, %short.16
  %bump.18 = and i1 %small.17, %fits.14
  br i1 %bump.18, label %fast.19, label %slow.25, !prof !0

fast.19:
  store i64 %end.13, ptr %buffer.5
  %count.20 = shl i64 0, 32
  %header.21 = or i64 %count.20, %size.12
  %header.at.22 = inttoptr i64 %cursor.7 to ptr
  store i64 %header.21, ptr %header.at.22
  %address.23 = add i64 %cursor.7, 8
  %object.24 = inttoptr i64 %address.23 to ptr addrspace(1)
  br label %3

slow.25:
  %2 = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(ptr addrspace(1) (i64, i64)) @tenure_mmtk_alloc_slow, i32 2, i32 0, i64 0, i64 8, i32 0, i32 0)
  %other.26 = call ptr addrspace(1) @llvm.experimental.gc.result.p1(token %2)
  br label %3

3:
  %4 = phi ptr addrspace(1) [ %object.24, %fast.19 ], [ %other.26, %slow.25 ]
  %box = freeze ptr addrspace(1) %4, !tenure.base !1
  store i64 %n, ptr addrspace(1) %box
  ret ptr addrspace(1) %box
}

define internal ptr addrspace(1) @cell(ptr addrspace(1) %table, i64 %key) #1 section ".text" gc "statepoint-example" {
  %stopping.1 = load atomic i8, ptr @tenure_mmtk_stopping monotonic, align 1
  %go.2 = icmp eq i8 %stopping.1, 0
  br i1 %go.2, label %done.5, label %slow.3, !prof !0

slow.3:
  %1 = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(void ()) @tenure_mmtk_poll_slow, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %table) ]
  %table.4 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %1, i32 0, i32 0)
  br label %done.5

done.5:
  %table.6 = phi ptr addrspace(1) [ %table, %0 ], [ %table.4, %slow.3 ]
  %index = and i64 %key, 65535
  %cell.at = getelementptr ptr addrspace(1), ptr addrspace(1) %table.6, i64 %index
  %cell = load ptr addrspace(1), ptr addrspace(1) %cell.at
  ret ptr addrspace(1) %cell
}

define internal ptr addrspace(1) @make_table() #2 section ".text" gc "statepoint-example" {
entry:
  %stopping.1 = load atomic i8, ptr @tenure_mmtk_stopping monotonic, align 1
  %go.2 = icmp eq i8 %stopping.1, 0
  br i1 %go.2, label %done.4, label %slow.3, !prof !0

slow.3:
  %0 = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(void ()) @tenure_mmtk_poll_slow, i32 0, i32 0, i32 0, i32 0)
  br label %done.4

done.4:
  %buffer.5 = load ptr, ptr @tenure_mmtk_buffer
  %limit.at.6 = getelementptr i8, ptr %buffer.5, i64 8
  %cursor.7 = load i64, ptr %buffer.5
  %limit.8 = load i64, ptr %limit.at.6
  %padded.9 = add i64 0, 15
  %header.and.data.10 = and i64 %padded.9, -8
  %fields.11 = shl i64 65536, 3
  %size.12 = add i64 %header.and.data.10, %fields.11
  %end.13 = add i64 %cursor.7, %size.12
  %fits.14 = icmp ule i64 %end.13, %limit.8
  %few.15 = icmp ult i64 65536, 256
  %short.16 = icmp ult i64 0, 2048
  %small.17 = and i1 %few.15, %short.16
  %bump.18 = and i1 %small.17, %fits.14
  br i1 %bump.18, label %fast.19, label %slow.25, !prof !0

fast.19:
  store i64 %end.13, ptr %buffer.5
  %count.20 = shl i64 65536, 32
  %header.21 = or i64 %count.20, %size.12
  %header.at.22 = inttoptr i64 %cursor.7 to ptr
  store i64 %header.21, ptr %header.at.22
  %address.23 = add i64 %cursor.7, 8
  %object.24 = inttoptr i64 %address.23 to ptr addrspace(1)
  br label %2

slow.25:
  %1 = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(ptr addrspace(1) (i64, i64)) @tenure_mmtk_alloc_slow, i32 2, i32 0, i64 65536, i64 0, i32 0, i32 0)
  %other.26 = call ptr addrspace(1) @llvm.experimental.gc.result.p1(token %1)
  br label %2

2:
  %3 = phi ptr addrspace(1) [ %object.24, %fast.19 ], [ %other.26, %slow.25 ]
  %table = freeze ptr addrspace(1) %3, !tenure.base !1
  br label %loop

loop:
  %table.27 = phi ptr addrspace(1) [ %table, %2 ], [ %table.53, %done.71 ]
  %index = phi i64 [ 0, %2 ], [ %index.next, %done.71 ]
  %4 = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(ptr addrspace(1) (i64)) @box, i32 1, i32 0, i64 %index, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %table.27) ]
  %box = call ptr addrspace(1) @llvm.experimental.gc.result.p1(token %4)
  %table.28 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %4, i32 0, i32 0)
  %buffer.29 = load ptr, ptr @tenure_mmtk_buffer
  %limit.at.30 = getelementptr i8, ptr %buffer.29, i64 8
  %cursor.31 = load i64, ptr %buffer.29
  %limit.32 = load i64, ptr %limit.at.30
  %padded.33 = add i64 0, 15
  %header.and.data.34 = and i64 %padded.33, -8
  %fields.35 = shl i64 1, 3
  %size.36 = add i64 %header.and.data.34, %fields.35
  %end.37 = add i64 %cursor.31, %size.36
  %fits.38 = icmp ule i64 %end.37, %limit.32
  %few.39 = icmp ult i64 1, 256
  %short.40 = icmp ult i64 0, 2048
  %small.41 = and i1 %few.39, %short.40
  %bump.42 = and i1 %small.41, %fits.38
  br i1 %bump.42, label %fast.43, label %slow.49, !prof !0

fast.43:
  store i64 %end.37, ptr %buffer.29
  %count.44 = shl i64 1, 32
  %header.45 = or i64 %count.44, %size.36
  %header.at.46 = inttoptr i64 %cursor.31 to ptr
  store i64 %header.45, ptr %header.at.46
  %address.47 = add i64 %cursor.31, 8
  %object.48 = inttoptr i64 %address.47 to ptr addrspace(1)
  br label %6

slow.49:
  %5 = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(ptr addrspace(1) (i64, i64)) @tenure_mmtk_alloc_slow, i32 2, i32 0, i64 1, i64 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %table.28, ptr addrspace(1) %box) ]
  %other.50 = call ptr addrspace(1) @llvm.experimental.gc.result.p1(token %5)
  %table.51 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %5, i32 0, i32 0)
  %box.52 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %5, i32 1, i32 1)
  br label %6

6:
  %table.53 = phi ptr addrspace(1) [ %table.51, %slow.49 ], [ %table.28, %fast.43 ]
  %box.54 = phi ptr addrspace(1) [ %box.52, %slow.49 ], [ %box, %fast.43 ]
  %7 = phi ptr addrspace(1) [ %object.48, %fast.43 ], [ %other.50, %slow.49 ]
  %cell = freeze ptr addrspace(1) %7, !tenure.base !1
  store ptr addrspace(1) %box.54, ptr addrspace(1) %cell
  %cell.at = getelementptr ptr addrspace(1), ptr addrspace(1) %table.53, i64 %index
  store ptr addrspace(1) %cell, ptr addrspace(1) %cell.at
  %address.55 = ptrtoint ptr addrspace(1) %table.53 to i64
  %header.56 = sub i64 %address.55, 8
  %distance.57 = sub i64 %header.56, 2199023255552
  %in.heap.58 = icmp ult i64 %distance.57, 35184372088832
  br i1 %in.heap.58, label %test.59, label %done.71, !prof !0

test.59:
  %table.60 = load ptr, ptr @tenure_mmtk_log_bits
  %index.61 = lshr i64 %header.56, 6
  %byte.at.62 = getelementptr i8, ptr %table.60, i64 %index.61
  %byte.63 = load atomic i8, ptr %byte.at.62 monotonic, align 1
  %bits.64 = zext i8 %byte.63 to i64
  %word.65 = lshr i64 %header.56, 3
  %position.66 = and i64 %word.65, 7
  %mask.67 = shl i64 1, %position.66
  %bit.68 = and i64 %bits.64, %mask.67
  %logged.69 = icmp eq i64 %bit.68, 0
  br i1 %logged.69, label %done.71, label %slow.70, !prof !0

slow.70:
  call void @tenure_mmtk_remember(ptr addrspace(1) %table.53)
  br label %done.71

done.71:
  %index.next = add i64 %index, 1
  %more = icmp ult i64 %index.next, 65536
  br i1 %more, label %loop, label %done

done:
  ret ptr addrspace(1) %table.53
}

define internal void @mutate(ptr addrspace(1) %table, i64 %steps) #2 section ".text" gc "statepoint-example" {
entry:
  %stopping.1 = load atomic i8, ptr @tenure_mmtk_stopping monotonic, align 1
  %go.2 = icmp eq i8 %stopping.1, 0
  br i1 %go.2, label %done.5, label %slow.3, !prof !0

slow.3:
  %0 = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(void ()) @tenure_mmtk_poll_slow, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %table) ]
  %table.4 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %0, i32 0, i32 0)
  br label %done.5

done.5:
  %table.6 = phi ptr addrspace(1) [ %table, %entry ], [ %table.4, %slow.3 ]
  br label %loop

loop:
  %table.7 = phi ptr addrspace(1) [ %table.6, %done.5 ], [ %table.28, %done.46 ]
  %left = phi i64 [ %steps, %done.5 ], [ %left.next, %done.46 ]
  %seed = phi i64 [ 1, %done.5 ], [ %random, %done.46 ]
  %scaled = mul i64 %seed, 6364136223846793005
  %random = add i64 %scaled, 1442695040888963407
  %i = lshr i64 %random, 48
  %j = lshr i64 %random, 32
  %1 = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(ptr addrspace(1) (ptr addrspace(1), i64)) @cell, i32 2, i32 0, ptr addrspace(1) %table.7, i64 %i, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %table.7) ]
  %first = call ptr addrspace(1) @llvm.experimental.gc.result.p1(token %1)
  %table.8 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %1, i32 0, i32 0)
  %2 = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(ptr addrspace(1) (ptr addrspace(1), i64)) @cell, i32 2, i32 0, ptr addrspace(1) %table.8, i64 %j, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %table.8, ptr addrspace(1) %first) ]
  %second = call ptr addrspace(1) @llvm.experimental.gc.result.p1(token %2)
  %table.9 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %2, i32 0, i32 0)
  %first.10 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %2, i32 1, i32 1)
  %a = load ptr addrspace(1), ptr addrspace(1) %first.10
  %b = load ptr addrspace(1), ptr addrspace(1) %second
  store ptr addrspace(1) %b, ptr addrspace(1) %first.10
  %address.11 = ptrtoint ptr addrspace(1) %first.10 to i64
  %header.12 = sub i64 %address.11, 8
  %distance.13 = sub i64 %header.12, 2199023255552
  %in.heap.14 = icmp ult i64 %distance.13, 35184372088832
  br i1 %in.heap.14, label %test.15, label %done.27, !prof !0

test.15:
  %table.16 = load ptr, ptr @tenure_mmtk_log_bits
  %index.17 = lshr i64 %header.12, 6
  %byte.at.18 = getelementptr i8, ptr %table.16, i64 %index.17
  %byte.19 = load atomic i8, ptr %byte.at.18 monotonic, align 1
  %bits.20 = zext i8 %byte.19 to i64
  %word.21 = lshr i64 %header.12, 3
  %position.22 = and i64 %word.21, 7
  %mask.23 = shl i64 1, %position.22
  %bit.24 = and i64 %bits.20, %mask.23
  %logged.25 = icmp eq i64 %bit.24, 0
  br i1 %logged.25, label %done.27, label %slow.26, !prof !0

slow.26:
  call void @tenure_mmtk_remember(ptr addrspace(1) %first.10)
  br label %done.27

done.27:
  %n = load i64, ptr addrspace(1) %a
  %n.next = add i64 %n, 1
  %3 = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(ptr addrspace(1) (i64)) @box, i32 1, i32 0, i64 %n.next, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %table.9, ptr addrspace(1) %second) ]
  %fresh = call ptr addrspace(1) @llvm.experimental.gc.result.p1(token %3)
  %table.28 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %3, i32 0, i32 0)
  %second.29 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %3, i32 1, i32 1)
  store ptr addrspace(1) %fresh, ptr addrspace(1) %second.29
  %address.30 = ptrtoint ptr addrspace(1) %second.29 to i64
  %header.31 = sub i64 %address.30, 8
  %distance.32 = sub i64 %header.31, 2199023255552
  %in.heap.33 = icmp ult i64 %distance.32, 35184372088832
  br i1 %in.heap.33, label %test.34, label %done.46, !prof !0

test.34:
  %table.35 = load ptr, ptr @tenure_mmtk_log_bits
  %index.36 = lshr i64 %header.31, 6
  %byte.at.37 = getelementptr i8, ptr %table.35, i64 %index.36
  %byte.38 = load atomic i8, ptr %byte.at.37 monotonic, align 1
  %bits.39 = zext i8 %byte.38 to i64
  %word.40 = lshr i64 %header.31, 3
  %position.41 = and i64 %word.40, 7
  %mask.42 = shl i64 1, %position.41
  %bit.43 = and i64 %bits.39, %mask.42
  %logged.44 = icmp eq i64 %bit.43, 0
  br i1 %logged.44, label %done.46, label %slow.45, !prof !0

slow.45:
  call void @tenure_mmtk_remember(ptr addrspace(1) %second.29)
  br label %done.46

done.46:
  %left.next = sub i64 %left, 1
  %more = icmp ne i64 %left.next, 0
  br i1 %more, label %loop, label %done

done:
  ret void
}

define i32 @main(i32 %argc, ptr %argv) #1 section ".text" gc "statepoint-example" {
entry:
  %stopping.1 = load atomic i8, ptr @tenure_mmtk_stopping monotonic, align 1
  %go.2 = icmp eq i8 %stopping.1, 0
  br i1 %go.2, label %done.4, label %slow.3, !prof !0

slow.3:
  %0 = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(void ()) @tenure_mmtk_poll_slow, i32 0, i32 0, i32 0, i32 0)
  br label %done.4

done.4:
  %text.at = getelementptr ptr, ptr %argv, i64 1
  %text = load ptr, ptr %text.at
  %steps = call i64 @atol(ptr %text)
  %1 = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(ptr addrspace(1) ()) @make_table, i32 0, i32 0, i32 0, i32 0)
  %table = call ptr addrspace(1) @llvm.experimental.gc.result.p1(token %1)
  %2 = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(void (ptr addrspace(1), i64)) @mutate, i32 2, i32 0, ptr addrspace(1) %table, i64 %steps, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %table) ]
  %table.5 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %2, i32 0, i32 0)
  br label %loop

loop:
  %table.6 = phi ptr addrspace(1) [ %table.5, %done.4 ], [ %table.7, %loop ]
  %index = phi i64 [ 0, %done.4 ], [ %index.next, %loop ]
  %sum = phi i64 [ 0, %done.4 ], [ %sum.next, %loop ]
  %3 = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 2882400000, i32 0, ptr elementtype(ptr addrspace(1) (ptr addrspace(1), i64)) @cell, i32 2, i32 0, ptr addrspace(1) %table.6, i64 %index, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %table.6) ]
  %cell = call ptr addrspace(1) @llvm.experimental.gc.result.p1(token %3)
  %table.7 = call ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %3, i32 0, i32 0)
  %box = load ptr addrspace(1), ptr addrspace(1) %cell
  %n = load i64, ptr addrspace(1) %box
  %sum.next = add i64 %sum, %n
  %index.next = add i64 %index, 1
  %more = icmp ult i64 %index.next, 65536
  br i1 %more, label %loop, label %done

done:
  call void @tenure_print(i64 %sum.next)
  %collections = call i64 @tenure_collections()
  call void @tenure_print(i64 %collections)
  ret i32 0
}

declare ptr addrspace(1) @tenure_mmtk_alloc_slow(i64, i64) #3
declare void @tenure_mmtk_poll_slow() #3
declare void @tenure_mmtk_remember(ptr addrspace(1)) #4
declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)
declare ptr addrspace(1) @llvm.experimental.gc.result.p1(token)
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)

attributes #0 = { "gc-leaf-function" }
attributes #1 = { nounwind "tenure-strategy"="mmtk-generational" "tenure-format"="1" uwtable noinline }
attributes #2 = { noinline nounwind "tenure-strategy"="mmtk-generational" "tenure-format"="1" uwtable }
attributes #3 = { cold nounwind }
attributes #4 = { cold nounwind "gc-leaf-function" }

!0 = !{!"branch_weights", i32 2000, i32 1}
!1 = !{}
