target triple = "x86_64-pc-windows-msvc"

declare void @collect()
declare i32 @__CxxFrameHandler3(...)

define void @piles_up(ptr addrspace(1) %object) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %cells = alloca [2 x ptr addrspace(1)] ; error: each trip of a loop
  store volatile ptr addrspace(1) %object, ptr %cells
  call void @collect()
  br label %loop
}

define void @strange_bundle() gc "statepoint-example" {
  call void @collect() [ "mine"(i32 1) ] ; error: cannot carry the bundle "mine"
  ret void
}

define void @aggregate_state({ ptr addrspace(1) } %state) gc "statepoint-example" {
  call void @collect() [ "deopt"({ ptr addrspace(1) } %state) ] ; error: inside an aggregate
  ret void
}

define void @scalable(ptr %memory) gc "statepoint-example" {
  %vector = load <vscale x 2 x ptr addrspace(1)>, ptr %memory ; error: no fixed length
  call void @collect()
  store <vscale x 2 x ptr addrspace(1)> %vector, ptr %memory
  ret void
}

define void @collects_in_funclet() gc "statepoint-example" personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @collect() to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  call void @collect() [ "funclet"(token %pad) ] ; error: inside a funclet
  cleanupret from %pad unwind to caller
done:
  ret void
}

define void @merges_in_funclet(ptr addrspace(1) %a, ptr addrspace(1) %b) gc "statepoint-example" personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @collect() to label %again unwind label %cleanup
again:
  invoke void @collect() to label %done unwind label %cleanup
cleanup:
  %either = phi ptr addrspace(1) [ %a, %entry ], [ %b, %again ] ; error: on the edge into a funclet pad
  %pad = cleanuppad within none []
  store i64 0, ptr addrspace(1) %either
  cleanupret from %pad unwind to caller
done:
  ret void
}
