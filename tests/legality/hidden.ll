; The bits of an address that cross a safepoint outside a reference.

@cards = external global [0 x i8]

define ptr addrspace(1) @in_a_double(ptr addrspace(1) %p) gc "strict" {
  %bits = ptrtoint ptr addrspace(1) %p to i64
  %boxed = bitcast i64 %bits to double
  call void @collect()
  %unboxed = bitcast double %boxed to i64
  %back = inttoptr i64 %unboxed to ptr addrspace(1)
  ret ptr addrspace(1) %back
}

define ptr addrspace(1) @in_two_halves(ptr addrspace(1) %p) gc "strict" {
  %bits = ptrtoint ptr addrspace(1) %p to i64
  %high = lshr i64 %bits, 32
  %low = trunc i64 %bits to i32
  call void @collect()
  %upper = shl i64 %high, 32
  %lower = zext i32 %low to i64
  %whole = or i64 %upper, %lower
  %back = inttoptr i64 %whole to ptr addrspace(1)
  ret ptr addrspace(1) %back ; error: interior-pointer
}

define ptr addrspace(1) @in_an_integer_slot(ptr addrspace(1) %p) gc "strict" {
  %slot = alloca i64
  %copy = alloca i64
  %bits = ptrtoint ptr addrspace(1) %p to i64
  store i64 %bits, ptr %slot ; error: hidden-reference
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %slot, i64 8, i1 false)
  call void @collect()
  %again = load i64, ptr %copy
  %back = inttoptr i64 %again to ptr addrspace(1)
  ret ptr addrspace(1) %back
}

define ptr addrspace(1) @in_a_slot_that_is_overwritten(ptr addrspace(1) %p) gc "strict" {
  %slot = alloca i64
  %bits = ptrtoint ptr addrspace(1) %p to i64
  store i64 %bits, ptr %slot
  call void @collect()
  %new = ptrtoint ptr addrspace(1) %p to i64
  store i64 %new, ptr %slot
  %again = load i64, ptr %slot
  %back = inttoptr i64 %again to ptr addrspace(1)
  ret ptr addrspace(1) %back
}

define ptr addrspace(1) @in_a_struct(ptr addrspace(1) %p, i64 %n) gc "strict" {
  %bits = ptrtoint ptr addrspace(1) %p to i64
  %s = insertvalue { i64, i64 } poison, i64 %bits, 0
  %both = insertvalue { i64, i64 } %s, i64 %n, 1
  call void @collect()
  %other = extractvalue { i64, i64 } %both, 1
  %immediate = inttoptr i64 %other to ptr addrspace(1)
  %again = extractvalue { i64, i64 } %both, 0
  %back = inttoptr i64 %again to ptr addrspace(1)
  store ptr addrspace(1) %immediate, ptr addrspace(1) %back
  ret ptr addrspace(1) %back
}

define void @round_a_loop(ptr addrspace(1) %p) gc "strict" {
entry:
  %start = ptrtoint ptr addrspace(1) %p to i64
  br label %loop
loop:
  %at = phi i64 [ %start, %entry ], [ %next, %loop ]
  %raw = inttoptr i64 %at to ptr
  store i64 0, ptr %raw
  %next = add i64 %at, 8
  call void @collect()
  br label %loop
}

define void @raw_pointer_handed_on(ptr addrspace(1) %p) gc "strict" {
  %raw = addrspacecast ptr addrspace(1) %p to ptr
  %field = getelementptr i8, ptr %raw, i64 8
  call void @use(ptr %field) ; error: hidden-reference
  call void @use(ptr %field) ; error: hidden-reference
  ret void
}

define void @card_address(ptr addrspace(1) %p) gc "strict" {
  %bits = ptrtoint ptr addrspace(1) %p to i64
  %index = lshr i64 %bits, 9
  %card = getelementptr i8, ptr @cards, i64 %index
  call void @collect()
  store i8 1, ptr %card
  ret void
}

define void @card_address_where_nothing_moves(ptr addrspace(1) %p) gc "pinned" {
  %bits = ptrtoint ptr addrspace(1) %p to i64
  %index = lshr i64 %bits, 9
  %card = getelementptr i8, ptr @cards, i64 %index
  call void @collect()
  store i8 1, ptr %card
  ret void
}

define i64 @offset_from_null(ptr addrspace(1) %p) gc "strict" {
  %bits = ptrtoint ptr addrspace(1) %p to i64
  %alias = getelementptr i8, ptr addrspace(1) null, i64 %bits
  call void @collect()
  %v = load i64, ptr addrspace(1) %alias
  ret i64 %v
}

define ptr addrspace(1) @found_conservatively(ptr addrspace(1) %p) gc "conservative" {
  %bits = ptrtoint ptr addrspace(1) %p to i64
  call void @collect()
  %back = inttoptr i64 %bits to ptr addrspace(1)
  ret ptr addrspace(1) %back
}

define i8 @tag_bits_do_not_move(ptr addrspace(1) %p) gc "strict" {
  %bits = ptrtoint ptr addrspace(1) %p to i64
  %tag = and i64 %bits, 7
  call void @collect()
  %entry = getelementptr i8, ptr @cards, i64 %tag
  %v = load i8, ptr %entry
  ret i8 %v
}

define i8 @distance_in_another_order(ptr addrspace(1) %p, ptr addrspace(1) %q, i64 %n) gc "strict" {
  %a = ptrtoint ptr addrspace(1) %p to i64
  %b = ptrtoint ptr addrspace(1) %q to i64
  %minus = sub i64 %n, %a
  %distance = add i64 %minus, %b
  %words = ashr i64 %distance, 3
  call void @collect()
  %at = getelementptr i64, ptr addrspace(1) %p, i64 %words
  %v = load i8, ptr addrspace(1) %at
  ret i8 %v
}

define i8 @distance_across_the_safepoint(ptr addrspace(1) %p) gc "strict" {
  %before = ptrtoint ptr addrspace(1) %p to i64
  call void @collect()
  %after = ptrtoint ptr addrspace(1) %p to i64
  %distance = sub i64 %before, %after
  %at = getelementptr i8, ptr addrspace(1) %p, i64 %distance
  %v = load i8, ptr addrspace(1) %at
  ret i8 %v
}

define i1 @null_test_and_dead_conversion(ptr addrspace(1) %p) gc "strict" {
  %bits = ptrtoint ptr addrspace(1) %p to i64
  call void @collect()
  %unused = inttoptr i64 %bits to ptr addrspace(1)
  %none = icmp eq i64 %bits, 0
  ret i1 %none
}

define i64 @untagged_between_safepoints(ptr addrspace(1) %p) gc "strict" {
  %bits = ptrtoint ptr addrspace(1) %p to i64
  %clear = and i64 %bits, -8
  call void @tick()
  %object = inttoptr i64 %clear to ptr addrspace(1)
  call void @collect()
  %v = load i64, ptr addrspace(1) %object
  ret i64 %v
}

define void @across_a_poll(ptr addrspace(1) %p, i1 %more) gc "polled" {
entry:
  %raw = addrspacecast ptr addrspace(1) %p to ptr
  br label %loop
loop:
  store volatile i64 0, ptr %raw
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @loop_too_short_for_a_poll(ptr addrspace(1) %p) gc "polled" {
entry:
  %raw = addrspacecast ptr addrspace(1) %p to ptr
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store volatile i64 0, ptr %raw
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 4
  br i1 %more, label %loop, label %done
done:
  ret void
}

define i64 @sum_of_two(ptr addrspace(1) %p, ptr addrspace(1) %q) gc "strict" {
  %a = ptrtoint ptr addrspace(1) %p to i64
  %b = ptrtoint ptr addrspace(1) %q to i64
  %sum = add i64 %a, %b
  %where = inttoptr i64 %sum to ptr addrspace(1) ; error: hidden-reference
  call void @collect()
  %v = load i64, ptr addrspace(1) %where
  ret i64 %v
}

define ptr addrspace(1) @sum_declared_a_base(ptr addrspace(1) %p, ptr addrspace(1) %q) gc "strict" {
  %a = ptrtoint ptr addrspace(1) %p to i64
  %b = ptrtoint ptr addrspace(1) %q to i64
  %sum = add i64 %a, %b
  %value = call ptr addrspace(1) @tenure.base(i64 %sum)
  call void @collect()
  ret ptr addrspace(1) %value
}

define i64 @returned(ptr addrspace(1) %p) gc "strict" {
  %bits = ptrtoint ptr addrspace(1) %p to i64
  ret i64 %bits ; error: hidden-reference
}

define i64 @returned_where_nothing_moves(ptr addrspace(1) %p) gc "pinned" {
  %bits = ptrtoint ptr addrspace(1) %p to i64
  ret i64 %bits
}

define void @lent_where_nothing_moves(ptr addrspace(1) %p, ptr %unused) gc "pinned" {
  %raw = addrspacecast ptr addrspace(1) %p to ptr
  call void @use(ptr %raw)
  musttail call void @lent_where_nothing_moves(ptr addrspace(1) null, ptr %raw) ; error: cannot-lower
  ret void
}

define i64 @returned_as_a_number(ptr addrspace(1) %p) gc "strict" {
  %bits = call i64 @tenure.address(ptr addrspace(1) %p)
  ret i64 %bits
}

declare void @collect()
declare void @use(ptr)
declare void @tick() "gc-leaf-function"
declare i64 @tenure.address(ptr addrspace(1))
declare ptr addrspace(1) @tenure.base(i64)
