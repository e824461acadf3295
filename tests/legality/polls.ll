; A function that the poll hook runs cannot poll.

define void @poll() {
  call void @shared()
  ret void
}

define void @shared() gc "polled" {
  call void @collect()
  ret void
}

define void @also_calls_it() gc "polled" {
  call void @shared() ; error: recursive-hook
  ret void
}

declare void @collect()
