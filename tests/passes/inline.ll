; run: opt --passes inline
declare void @external(ptr)
declare void @quiet() nounwind
declare i32 @personality(...)

define i64 @identity(i64 %x) gc "plain" {
  ret i64 %x
}

define i64 @twice_over(i64 %x) gc "plain" {
  %once = call i64 @identity(i64 %x)
  %twice = call i64 @identity(i64 %once)
  ret i64 %twice
}

; [as-written] 0 call
; [as-written] 0 br
; [as-written] 1 ret i64 %n
define i64 @chain(i64 %n) gc "plain" {
  %a = call i64 @twice_over(i64 %n)
  %b = call i64 @twice_over(i64 %a)
  ret i64 %b
}

define i64 @branchy(i1 %test) gc "plain" {
entry:
  %buffer = alloca i64
  br i1 %test, label %yes, label %no
yes:
  tail call void @external(ptr null)
  call void @quiet()
  ret i64 1
no:
  call void @external(ptr %buffer)
  ret i64 2
}

; [as-written] %buffer .. %late = alloca .. br i1 .. phi i64 [ 1,
; [as-written] 0 tail call
; [as-written] 0 @branchy
define i64 @splits_its_entry(i1 %test) gc "plain" {
entry:
  %r = call i64 @branchy(i1 %test)
  %late = alloca i64
  br label %next
next:
  %s = phi i64 [ %r, %entry ]
  ret i64 %s
}

; [as-written] 2 invoke void @external
; [as-written] 1 call void @quiet
; [as-written] 2 [ 7,
define i64 @invokes(i1 %test) gc "plain" personality ptr @personality {
entry:
  %r = invoke i64 @branchy(i1 %test) to label %done unwind label %pad
pad:
  %code = phi i64 [ 7, %entry ]
  %exception = landingpad { ptr, i32 } catch ptr null
  br label %done
done:
  %s = phi i64 [ %r, %entry ], [ %code, %pad ]
  ret i64 %s
}

; [as-written] 0 landingpad
define i64 @invokes_what_cannot_throw() gc "plain" personality ptr @personality {
entry:
  %r = invoke i64 @identity(i64 1) to label %done unwind label %pad
pad:
  %code = phi i64 [ 7, %entry ]
  %exception = landingpad { ptr, i32 } catch ptr null
  ret i64 %code
done:
  ret i64 %r
}

define i64 @stops() gc "plain" {
  unreachable
}

; [as-written] 0 ret
define i64 @never_returns() gc "plain" {
  %r = call i64 @stops()
  ret i64 %r
}

define void @clears(ptr byval({ i64, i64 }) align 32 %copy) gc "plain" {
  store i64 0, ptr %copy
  ret void
}

; [as-written] alloca { i64, i64 }, align 32 .. ptr %original, i64 16 .. store i64 0
; [as-written] 0 store i64 0, ptr %original
define void @passes_by_value(ptr %original) gc "plain" {
  call void @clears(ptr byval({ i64, i64 }) align 32 %original)
  ret void
}

define i64 @of_another_strategy() gc "other" {
  ret i64 1
}

define i64 @lowered() "tenure-strategy"="plain" "tenure-format"="1" gc "shadow-stack" {
  ret i64 1
}

define void @raw_store(ptr addrspace(1) %p) {
  store ptr addrspace(1) %p, ptr addrspace(1) %p
  ret void
}

define i64 @raw_sum(i64 %x) {
  %sum = add i64 %x, %x
  ret i64 %sum
}

; [as-written] 1 @of_another_strategy
; [plain] 0 @of_another_strategy
; [as-written plain] @lowered .. @raw_store
; [as-written] 0 @raw_sum
define void @mixes(ptr addrspace(1) %p) gc "plain" {
  %a = call i64 @of_another_strategy()
  %b = call i64 @lowered()
  call void @raw_store(ptr addrspace(1) %p)
  %c = call i64 @raw_sum(i64 %b)
  ret void
}

; [as-written] 1 @identity
define i64 @unmanaged() {
  %r = call i64 @identity(i64 1)
  ret i64 %r
}

define void @leaf_with_loop(i1 %test) "gc-leaf-function" gc "plain" {
entry:
  br label %loop
loop:
  call void @quiet()
  br i1 %test, label %loop, label %done
done:
  ret void
}

; Inside a caller that is polled, the leaf's loop would gain a poll.
; [plain] 1 @quiet() #
; [polled] 1 @leaf_with_loop
define void @calls_a_leaf(i1 %test) gc "plain" {
  call void @leaf_with_loop(i1 %test)
  ret void
}

define weak void @weak() gc "plain" {
  ret void
}

define void @unwilling() noinline gc "plain" {
  ret void
}

define void @recursive() alwaysinline gc "plain" {
  call void @recursive()
  ret void
}

; [as-written] @weak .. @unwilling .. @recursive .. musttail call i64 @identity
define i64 @left_alone(i64 %x) gc "plain" {
  call void @weak()
  call void @unwilling()
  call void @recursive()
  %r = musttail call i64 @identity(i64 %x)
  ret i64 %r
}
