; run: lower
declare void @collect()

; [repeated] 2 @after
; [repeated] 2 @before
; [generational] 4 @after
define void @in_a_row(ptr addrspace(1) %object, ptr addrspace(1) %value, i1 %more) gc "plain" {
entry:
  %second = getelementptr i8, ptr addrspace(1) %object, i64 8
  store ptr addrspace(1) %value, ptr addrspace(1) %object
  store ptr addrspace(1) %value, ptr addrspace(1) %value
  store ptr addrspace(1) %value, ptr addrspace(1) %second
  br label %loop
loop:
  store ptr addrspace(1) %object, ptr addrspace(1) %second
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The first has no barrier to stand for the second's.
; [repeated] 1 @after
define void @after_null(ptr addrspace(1) %object) gc "plain" {
  store ptr addrspace(1) null, ptr addrspace(1) %object
  store ptr addrspace(1) %object, ptr addrspace(1) %object
  ret void
}

; [repeated] 2 @after
define void @on_one_path(ptr addrspace(1) %object, i1 %first) gc "plain" {
entry:
  br i1 %first, label %early, label %late
early:
  store ptr addrspace(1) %object, ptr addrspace(1) %object
  br label %late
late:
  store ptr addrspace(1) %object, ptr addrspace(1) %object
  ret void
}

; The safepoint is in an inner loop, which the outer one may pass by.
; [repeated] 2 @after
define void @round_a_safepoint(ptr addrspace(1) %object, i1 %more) gc "plain" {
entry:
  store ptr addrspace(1) %object, ptr addrspace(1) %object
  br label %outer
outer:
  store ptr addrspace(1) %object, ptr addrspace(1) %object
  br label %inner
inner:
  br i1 %more, label %collect, label %outer
collect:
  call void @collect()
  br label %inner
}

; [repeated] 1 @after
; [generational] 2 @after
define void @aggregate(ptr addrspace(1) %object, [2 x ptr addrspace(1)] %pair) gc "plain" {
  store [2 x ptr addrspace(1)] %pair, ptr addrspace(1) %object
  ret void
}
