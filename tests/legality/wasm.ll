; A target without statepoints is blamed once.

target triple = "wasm32-unknown-unknown"

define void @shadow() gc "shadow" {
  call void @collect()
  ret void
}

define void @statepoints() gc "strict" {
  call void @tick()
  call void @collect() ; error: unsupported-target
  ret void
}

define void @more_statepoints() gc "strict" {
  call void @collect()
  ret void
}

declare void @collect()
declare void @tick() "gc-leaf-function"
