; run: lower
@cursor = external global i64
@limit = external global i64
declare ptr addrspace(1) @slow(i64)
declare ptr addrspace(1) @alloc_quietly()
declare ptr @reserve(i64)
declare void @collect()
declare void @may_leave() "gc-leaf-function"
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

define ptr addrspace(1) @alloc(i64 %words) {
entry:
  %bytes = shl i64 %words, 3
  %cursor = load i64, ptr @cursor
  %limit = load i64, ptr @limit
  %start = add i64 %cursor, 8
  %end = add i64 %start, %bytes
  %fits = icmp ule i64 %end, %limit
  br i1 %fits, label %fast, label %refill
fast:
  store i64 %end, ptr @cursor
  %header = inttoptr i64 %cursor to ptr
  store i64 0, ptr %header
  %fields = getelementptr i8, ptr %header, i64 8
  call void @llvm.memset.p0.i64(ptr %fields, i8 0, i64 %bytes, i1 false)
  %object = inttoptr i64 %start to ptr addrspace(1)
  ret ptr addrspace(1) %object
refill:
  %other = call ptr addrspace(1) @slow(i64 %words)
  ret ptr addrspace(1) %other
}

define i64 @size(i64 %words) {
entry:
  %empty = icmp eq i64 %words, 0
  br i1 %empty, label %done, label %count
count:
  %fields = mul i64 %words, 8
  br label %done
done:
  %bytes = phi i64 [ 8, %entry ], [ %fields, %count ]
  %size = add i64 %bytes, 8
  ret i64 %size
}

define ptr addrspace(1) @place(ptr %at, i64 %words) {
  store i64 %words, ptr %at
  %first = getelementptr i64, ptr %at, i64 1
  store i32 0, ptr %first
  %object = addrspacecast ptr %first to ptr addrspace(1)
  ret ptr addrspace(1) %object
}

; [merging] 1 @reserve(i64 56)
; [merging] i64 0 .. i64 24 .. i64 40
; [merging] 0 @slow
; [merging] 0 @after
; [merging] 1 store i32 0
; [bump] 3 @slow
; [bump] 1 @after
define ptr addrspace(1) @three(ptr addrspace(1) %value) gc "plain" {
entry:
  %a = call ptr addrspace(1) @alloc(i64 2)
  %one = sub i64 3, 2
  %b = call ptr addrspace(1) @alloc(i64 %one)
  br label %next
next:
  %c = call ptr addrspace(1) @alloc(i64 0)
  store ptr addrspace(1) %value, ptr addrspace(1) %a
  store ptr addrspace(1) %a, ptr addrspace(1) %c
  ret ptr addrspace(1) %c
}

; [merging] @reserve(i64 64) .. @slow
; [merging] 1 @reserve
define void @past_the_limit() gc "plain" {
  call ptr addrspace(1) @alloc(i64 3)
  call ptr addrspace(1) @alloc(i64 3)
  call ptr addrspace(1) @alloc(i64 1)
  ret void
}

; [merging] 0 @reserve
define void @kept_apart(i64 %words, i1 %more) gc "plain" {
entry:
  call ptr addrspace(1) @alloc(i64 1)
  call void @collect()
  call ptr addrspace(1) @alloc(i64 1)
  call void @may_leave()
  call ptr addrspace(1) @alloc(i64 1)
  call ptr addrspace(1) @alloc(i64 %words)
  call ptr addrspace(1) @alloc(i64 -1000)
  call ptr addrspace(1) @alloc(i64 1)
  br i1 %more, label %again, label %done
again:
  call ptr addrspace(1) @alloc(i64 1)
  br label %done
done:
  ret void
}

; [bump] 0 @llvm.memset
; [bump] 1 store i64 0
; [bump] 0 shl
define ptr addrspace(1) @filled(ptr addrspace(1) %other) gc "plain" {
  %object = call ptr addrspace(1) @alloc(i64 2)
  %second = getelementptr i64, ptr addrspace(1) %object, i64 1
  %value = load ptr addrspace(1), ptr addrspace(1) %other
  store ptr addrspace(1) %value, ptr addrspace(1) %second
  store double 1.0, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

; [bump] i8 0, i64 8, .. i8 0, i64 20,
; [bump] 2 @llvm.memset
define ptr addrspace(1) @partly_filled() gc "plain" {
  %object = call ptr addrspace(1) @alloc(i64 4)
  %second = getelementptr i64, ptr addrspace(1) %object, i64 1
  store i32 7, ptr addrspace(1) %second
  store i64 undef, ptr addrspace(1) %object
  ret ptr addrspace(1) %object
}

; Each zero can be seen: by a load, a collector, a leaf, or another thread.
; [bump] 4 i8 0, i64 8,
define void @seen_first(ptr %shared) gc "plain" {
  %a = call ptr addrspace(1) @alloc(i64 1)
  %old = load i64, ptr addrspace(1) %a
  store i64 1, ptr addrspace(1) %a
  %b = call ptr addrspace(1) @alloc(i64 1)
  call void @collect()
  store i64 1, ptr addrspace(1) %b
  %c = call ptr addrspace(1) @alloc(i64 1)
  call void @may_leave()
  store i64 1, ptr addrspace(1) %c
  %d = call ptr addrspace(1) @alloc(i64 1)
  store ptr addrspace(1) %d, ptr %shared
  store i64 1, ptr addrspace(1) %d
  ret void
}

; A thread that finds the object without synchronising may miss the store, but not the zeros.
; [bump] i8 0, i64 8, .. fence release
define void @fenced(ptr %shared) gc "plain" {
  %object = call ptr addrspace(1) @alloc(i64 1)
  fence release
  store i64 1, ptr addrspace(1) %object
  store atomic ptr addrspace(1) %object, ptr %shared unordered, align 8
  ret void
}

; Only the inner loop has no safepoint.
; [bump] 1 @after
; [bump] %first .. @collect .. @after
define void @fresh_together(i1 %more) gc "plain" {
entry:
  br label %outer
outer:
  %first = call ptr addrspace(1) @alloc(i64 1)
  br label %inner
inner:
  %second = call ptr addrspace(1) @alloc_quietly()
  store ptr addrspace(1) %second, ptr addrspace(1) %first
  br i1 %more, label %inner, label %collecting
collecting:
  store ptr addrspace(1) %first, ptr addrspace(1) %second
  call void @may_leave()
  br i1 %more, label %collect, label %outer
collect:
  call void @collect()
  store ptr addrspace(1) %first, ptr addrspace(1) %first
  br label %outer
}
