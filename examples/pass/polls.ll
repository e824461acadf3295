declare void @gc.safepoint_poll()
declare void @quick() "gc-leaf-function"
declare void @slow()

define void @f() gc "statepoint-example" {
  call void @gc.safepoint_poll()
  call void @quick()
  call void @gc.safepoint_poll()
  call void @slow()
  call void @gc.safepoint_poll()
  ret void
}
