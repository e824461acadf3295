; A poll that stops its thread by a fault has no safepoint.

@page = external global ptr

define void @touch_page() {
  %at = load ptr, ptr @page
  %ignored = load volatile i32, ptr %at ; error: cannot-lower
  ret void
}

define void @guarded() gc "guarded" {
  ret void
}
