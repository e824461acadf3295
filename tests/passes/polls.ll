; run: lower
declare void @external()
declare i1 @more() "gc-leaf-function"
declare i32 @personality(...)

; [polled] 1 @poll
; [polled] alloca .. alloca .. @poll .. @external
; [loops] 0 @poll
define void @straight() gc "plain" {
  %a = alloca i64
  %b = alloca i64
  call void @external()
  ret void
}

; [polled] 1 @poll
define void @polls_by_hand() gc "plain" {
  call void @poll()
  ret void
}
declare void @poll()

declare i32 @setjmp(ptr) returns_twice "gc-leaf-function"
declare void @longjmp(ptr, i32) noreturn "gc-leaf-function"

; [polled every-entry loops] @setjmp .. @poll .. @longjmp
; [entry-only] 1 @poll
define void @jumps_back(ptr %buffer) gc "plain" {
  call i32 @setjmp(ptr %buffer)
  call void @longjmp(ptr %buffer, i32 1)
  unreachable
}

; [polled] @poll .. musttail call
define void @tail() gc "plain" {
  musttail call void @external()
  ret void
}

; [polled] 0 @poll
define void @listed_leaf() gc "plain" {
  ret void
}

; [polled] 0 @poll
define void @marked_leaf() "gc-leaf-function" gc "plain" {
  ret void
}

; An external function may never poll.
; [every-entry] 2 @poll
; [polled] 1 @poll
; [loops] loop: .. @poll .. @external
define void @calls_external() gc "plain" {
entry:
  br label %loop
loop:
  call void @external()
  br label %loop
}

; The callee polls at its entry only under one strategy.
; [polled] 0 @poll
; [every-entry] 1 @poll
; [loops] loop: .. @poll
define void @calls_managed() gc "plain" {
entry:
  br label %loop
loop:
  %test = call i1 @more()
  br i1 %test, label %left, label %right
left:
  call void @straight()
  br label %loop
right:
  call void @straight()
  br label %loop
}

; [every-entry] 2 @poll
; [polled] 1 @poll
define void @calls_managed_on_one_path() gc "plain" {
entry:
  br label %loop
loop:
  %test = call i1 @more()
  br i1 %test, label %left, label %loop
left:
  call void @straight()
  br label %loop
}

define weak void @replaceable() gc "plain" {
  ret void
}

; [every-entry] 2 @poll
; [polled] 1 @poll
define void @calls_replaceable() gc "plain" {
entry:
  br label %loop
loop:
  call void @replaceable()
  br label %loop
}

; [loops] 1 @poll
define void @irreducible(i1 %start) gc "plain" {
entry:
  br i1 %start, label %odd, label %even
even:
  br label %odd
odd:
  br label %even
}

; Every trip of the outer loop passes the inner loop's poll.
; [loops] 1 @poll
; [loops] inner: .. @poll
define void @nested() gc "plain" {
entry:
  br label %outer
outer:
  br label %inner
inner:
  %test = call i1 @more()
  br i1 %test, label %inner, label %outer
}

; [loops] 0 @poll
; [eager] 1 @poll
define void @at_the_limit() gc "plain" {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %test = icmp ult i32 %next, 64
  br i1 %test, label %loop, label %done
done:
  ret void
}

; [loops] 1 @poll
define void @past_the_limit() gc "plain" {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %test = icmp eq i32 %next, 65
  br i1 %test, label %done, label %loop
done:
  ret void
}

; [loops] 1 @poll
define void @steps_over_its_bound() gc "plain" {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 2
  %test = icmp ne i32 %next, 7
  br i1 %test, label %loop, label %done
done:
  ret void
}

; Both arms of the counter's test stay in the loop.
; [loops] 1 @poll
define void @test_that_does_not_exit() gc "plain" {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %test = icmp ult i32 %i, 4
  br i1 %test, label %latch, label %detour
detour:
  br label %latch
latch:
  %next = add i32 %i, 1
  br label %loop
}

; Ten times ten trips are too many.
; [loops] 1 @poll
; [loops] outer: .. @poll .. inner:
define void @counts_multiply() gc "plain" {
entry:
  br label %outer
outer:
  %i = phi i64 [ 10, %entry ], [ %i.next, %latch ]
  %rows = icmp sgt i64 %i, 0
  br i1 %rows, label %inner, label %done
inner:
  %j = phi i64 [ 0, %outer ], [ %j.next, %inner ]
  %j.next = add i64 1, %j
  %columns = icmp ugt i64 10, %j.next
  br i1 %columns, label %inner, label %latch
latch:
  %i.next = sub i64 %i, 1
  br label %outer
done:
  ret void
}

; [loops] landingpad .. @poll
define void @retries() gc "plain" personality ptr @personality {
entry:
  invoke void @external() to label %done unwind label %pad
pad:
  %exception = landingpad { ptr, i32 } catch ptr null
  invoke void @external() to label %done unwind label %pad
done:
  ret void
}

; [polled] 0 @poll
; [every-entry entry-only] 1 @poll
define i1 @cannot_recurse() gc "plain" {
  call void @listed_leaf()
  %test = call i1 @more()
  ret i1 %test
}

; [polled] 1 @poll
; [polled] ret void .. inner: .. @poll .. @early_exit .. @early_exit
define void @early_exit(i1 %bottom) gc "plain" {
entry:
  br i1 %bottom, label %leaf, label %inner
leaf:
  ret void
inner:
  call void @early_exit(i1 true)
  call void @early_exit(i1 true)
  ret void
}

declare ptr addrspace(1) @new()

; [allocating] 0 @poll
; [deaf-allocator] 1 @poll
define void @allocates_after_its_calls() gc "plain" {
  call void @allocates_after_its_calls()
  call ptr addrspace(1) @new()
  ret void
}

; [allocating] 0 @poll
; [deaf-allocator] 1 @poll
define void @allocates_on_each_trip() gc "plain" {
entry:
  br label %loop
loop:
  call ptr addrspace(1) @new()
  br label %loop
}

; A failed check never returns, so it cannot be repeated.
; [polled] 0 @poll
define void @checks(i1 %bad) gc "plain" {
entry:
  br i1 %bad, label %fail, label %done
fail:
  call void @external()
  unreachable
done:
  ret void
}

; The second loop is entered from the test of the first.
; [polled] 2 @poll
; [polled] strip.next .. @poll .. strip.next .. @poll
define i64 @counted_in_a_row(i64 %bound) gc "plain" {
entry:
  br label %up
up:
  %i = phi i64 [ 0, %entry ], [ %i.next, %up ]
  %i.next = add i64 %i, 1
  %rising = icmp ult i64 %i.next, %bound
  br i1 %rising, label %up, label %down
down:
  %j = phi i64 [ %i, %up ], [ %j.next, %down ]
  %j.next = sub i64 %j, 2
  %stopped = icmp slt i64 %j.next, 0
  br i1 %stopped, label %done, label %down
done:
  ret i64 %j
}

; [polled] 1 @poll
; [polled] inner: .. @poll .. @walks
define void @walks() gc "plain" {
entry:
  br label %loop
loop:
  %test = call i1 @more()
  br i1 %test, label %inner, label %done
inner:
  call void @walks()
  br label %loop
done:
  ret void
}
