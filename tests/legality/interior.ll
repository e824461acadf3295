; Pointers into the middle of an object that leave their function.

define ptr addrspace(1) @returned(ptr addrspace(1) %p) gc "strict" {
  %field = getelementptr i8, ptr addrspace(1) %p, i64 8
  ret ptr addrspace(1) %field ; error: interior-pointer
}

define ptr addrspace(1) @warned_of(ptr addrspace(1) %p) gc "warned" {
  %field = getelementptr i8, ptr addrspace(1) %p, i64 8
  ret ptr addrspace(1) %field ; warning: interior-pointer
}

define ptr addrspace(1) @allowed(ptr addrspace(1) %p) gc "lenient" {
  %field = getelementptr i8, ptr addrspace(1) %p, i64 8
  ret ptr addrspace(1) %field
}

define void @passed(ptr addrspace(1) %p, i64 %i) gc "strict" {
  %element = getelementptr { i64, [0 x i64] }, ptr addrspace(1) %p, i64 0, i32 1, i64 %i
  call void @peek(ptr addrspace(1) %element)
  call void @llvm.memset.p1.i64(ptr addrspace(1) %element, i8 0, i64 8, i1 false)
  call void @take(ptr addrspace(1) %element) ; error: interior-pointer
  ret void
}

define void @stored(ptr addrspace(1) %p, ptr addrspace(1) %heap) gc "strict" {
  %local = alloca ptr addrspace(1)
  %escaping = alloca ptr addrspace(1)
  %field = getelementptr i8, ptr addrspace(1) %p, i64 8
  store ptr addrspace(1) %field, ptr %local
  store ptr addrspace(1) %field, ptr %escaping ; error: interior-pointer
  call void @use(ptr %escaping)
  store ptr addrspace(1) %field, ptr addrspace(1) %heap ; error: interior-pointer
  %old = atomicrmw xchg ptr addrspace(1) %heap, ptr addrspace(1) %field seq_cst ; error: interior-pointer
  ret void
}

define ptr addrspace(1) @through_a_promotable_slot(ptr addrspace(1) %p) gc "strict" {
  %local = alloca ptr addrspace(1)
  %field = getelementptr i8, ptr addrspace(1) %p, i64 8
  store ptr addrspace(1) %field, ptr %local
  %a = load ptr addrspace(1), ptr %local
  call void @take(ptr addrspace(1) %a) ; error: interior-pointer
  store ptr addrspace(1) %p, ptr %local
  %b = load ptr addrspace(1), ptr %local
  ret ptr addrspace(1) %b
}

define ptr addrspace(1) @cursor(ptr addrspace(1) %p, i1 %more) gc "strict" {
entry:
  br label %loop
loop:
  %at = phi ptr addrspace(1) [ %p, %entry ], [ %next, %loop ]
  %next = getelementptr i8, ptr addrspace(1) %at, i64 8
  br i1 %more, label %loop, label %done
done:
  ret ptr addrspace(1) %at ; error: interior-pointer
}

define ptr addrspace(1) @through_an_integer(ptr addrspace(1) %p) gc "strict" {
  %bits = ptrtoint ptr addrspace(1) %p to i64
  %moved = add i64 %bits, 16
  %field = inttoptr i64 %moved to ptr addrspace(1)
  ret ptr addrspace(1) %field ; error: interior-pointer
}

define { ptr addrspace(1), i64 } @in_a_struct(ptr addrspace(1) %p) gc "strict" {
  %field = getelementptr i8, ptr addrspace(1) %p, i64 8
  %slice = insertvalue { ptr addrspace(1), i64 } zeroinitializer, ptr addrspace(1) %field, 0
  ret { ptr addrspace(1), i64 } %slice ; error: interior-pointer
}

define ptr addrspace(1) @back_at_the_base_or_maybe_not(ptr addrspace(1) %p, i64 %i) gc "strict" {
  %first = getelementptr { i64, i64 }, ptr addrspace(1) %p, i64 0, i32 0
  call void @take(ptr addrspace(1) %first)
  %forth = getelementptr i8, ptr addrspace(1) %p, i64 8
  %back = getelementptr i8, ptr addrspace(1) %forth, i64 -8
  call void @take(ptr addrspace(1) %back)
  %immediate = getelementptr i8, ptr addrspace(1) null, i64 3
  call void @take(ptr addrspace(1) %immediate)
  %untagged = call ptr addrspace(1) @llvm.ptrmask.p1.i64(ptr addrspace(1) %p, i64 -8)
  call void @take(ptr addrspace(1) %untagged)
  %somewhere = getelementptr i8, ptr addrspace(1) %p, i64 %i
  ret ptr addrspace(1) %somewhere ; error: interior-pointer
}

define void @in_a_vector(ptr addrspace(1) %p, <2 x ptr> %to) gc "strict" {
  %f = getelementptr i8, ptr addrspace(1) %p, <2 x i64> <i64 8, i64 16>
  store <2 x ptr addrspace(1)> %f, ptr addrspace(1) %p ; error: interior-pointer
  ret void
}

declare void @take(ptr addrspace(1))
declare void @use(ptr)
declare void @peek(ptr addrspace(1)) "gc-leaf-function"
