; run: opt --passes infer-leaves
declare void @external()
declare void @listed_helper()

define void @empty() gc "plain" {
  ret void
}

define void @spins() gc "plain" {
entry:
  br label %loop
loop:
  br label %loop
}

; [plain loops polled] 1 @empty() #
; [every-entry no-inference] 0 #
; [plain] 1 @spins() #
; [loops] 0 @spins() #
; [plain] stats: 5 calls inferred as leaves
define void @caller() gc "plain" {
  call void @empty()
  call void @spins()
  ret void
}

; [plain] 1 @odd() #
define void @even() gc "plain" {
  call void @odd()
  ret void
}

; [plain] 1 @even() #
define void @odd() gc "plain" {
  call void @even()
  ret void
}

; [plain] 0 #
define void @ping() gc "plain" {
  call void @pong()
  ret void
}

; [plain] 0 #
define void @pong() gc "plain" {
  call void @ping()
  call void @external()
  ret void
}

; A function without `gc` is never changed, but can be a leaf.
; [plain polled] 0 #
define void @foreign() {
  call void @foreign()
  ret void
}

define void @foreign_with_helper() {
  call void @listed_helper()
  ret void
}

; [plain polled] 1 @foreign() #
; [plain] 0 @foreign_with_helper() #
; [polled] 1 @foreign_with_helper() #
define void @calls_foreign() gc "plain" {
  call void @foreign()
  call void @foreign_with_helper()
  ret void
}

define weak void @weak() gc "plain" {
  ret void
}

define linkonce_odr void @one_of_many() gc "plain" {
  ret void
}

; [plain] 0 #
define void @cannot_know(ptr %code) gc "plain" {
  call void @weak()
  call void @one_of_many()
  call void %code()
  call void @empty() [ "deopt"() ]
  ret void
}
