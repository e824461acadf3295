@type = external constant ptr

declare i32 @__gxx_personality_v0(...)
declare i32 @__CxxFrameHandler3(...)
declare i32 @work()

define i32 @landing() personality ptr @__gxx_personality_v0 {
entry:
  %result = invoke i32 @work() [ "deopt"() ]
          to label %done unwind label %cleanup

cleanup:
  %caught = landingpad { ptr, i32 }
          cleanup
          catch ptr @type
          filter [1 x ptr] [ptr @type]
  resume { ptr, i32 } %caught

done:
  ret i32 %result
}

define void @funclets() personality ptr @__CxxFrameHandler3 {
entry:
  %0 = invoke i32 @work()
          to label %done unwind label %inner

inner:
  %first = cleanuppad within none []
  cleanupret from %first unwind label %dispatch

dispatch:
  %switch = catchswitch within none [label %handler] unwind label %outer

handler:
  %pad = catchpad within %switch [ptr @type, i32 0, ptr null]
  %1 = call i32 @work() [ "funclet"(token %pad) ]
  catchret from %pad to label %done

outer:
  %last = cleanuppad within none []
  cleanupret from %last unwind to caller

done:
  ret void
}
