; Functions that promise not to collect.

define void @marked(ptr %callback) "gc-leaf-function" {
  call void @ping()
  call void @collect() "gc-leaf-function"
  call void @math_listed()
  call void %callback() ; error: leaf-may-collect
  call void @calls_out() ; error: leaf-may-collect
  call void @replaceable() ; error: leaf-may-collect
  call void @gets_a_poll() ; error: leaf-may-collect
  ret void
}

define void @math_listed() gc "strict" {
  call void @collect() ; error: leaf-may-collect
  ret void
}

define void @ping() {
  call void @pong()
  ret void
}

define internal void @pong() gc "strict" {
  call void @ping()
  ret void
}

define void @calls_out() {
  call void @ping()
  call void @calls_further()
  ret void
}

define void @calls_further() {
  call void @calls_out()
  call void @collect()
  ret void
}

define weak void @replaceable() {
  ret void
}

define void @gets_a_poll() gc "polled" {
  ret void
}

declare void @collect()
