; run: lower
target triple = "x86_64-pc-windows-msvc"
declare void @external()
declare i1 @more() nounwind "gc-leaf-function"
declare i32 @__CxxFrameHandler3(...)

; The cycle's header has room only for its catchswitch.
; [loops] 1 @poll
; [loops] again: .. @poll()
define void @retries() gc "plain" personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @external() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  catchret from %pad to label %again
again:
  invoke void @external() to label %done unwind label %dispatch
done:
  ret void
}

; [loops] inside: .. @poll() [ "funclet"(token %pad) ] .. outside: .. @poll()
; [loops] 2 "funclet"
define void @loops_in_and_after_a_handler() gc "plain" personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @external() to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind to caller
handler:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  br label %inside
inside:
  %test = call i1 @more() [ "funclet"(token %pad) ]
  br i1 %test, label %inside, label %leave
leave:
  catchret from %pad to label %outside
outside:
  br label %outside
done:
  ret void
}
