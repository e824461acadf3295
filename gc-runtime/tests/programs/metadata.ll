; A shadow frame whose root carries the front end's metadata.
declare void @llvm.gcroot(ptr, ptr)

define i64 @hold_with_metadata(ptr %object, ptr %callback) gc "shadow-stack" {
  %root = alloca ptr
  call void @llvm.gcroot(ptr %root, ptr @type_descriptor)
  store ptr %object, ptr %root
  call void %callback()
  %moved = load ptr, ptr %root
  %n = load i64, ptr %moved
  ret i64 %n
}

@type_descriptor = constant i64 99
