; FILE a.ll
$kept = comdat any
$dead = comdat any
@llvm.used = appending global [1 x ptr] [ptr @listed], section "llvm.metadata"
@listed = internal global i32 1
@weak = weak global ptr @kept
@kept = linkonce global i32 1, comdat
@companion = internal global i32 1, comdat($kept)
@dead = linkonce global ptr @dead_too, comdat
@dead_too = internal global ptr @dead_code, comdat($dead)
@name = alias i32, ptr @behind_alias
@behind_alias = internal global i32 1
@dead_alias = internal alias i32, ptr @listed
@in_prefix = internal global i32 1
declare void @dead_declaration()
define internal void @dead_code() personality ptr @dead_personality {
  store i32 0, ptr @dead
  call void @dead_declaration()
  ret void
}
declare i32 @dead_personality(...)
define internal i32 @personality(...) {
  ret i32 0
}
define void @f() prefix ptr @in_prefix personality ptr @personality {
  ret void
}
; HAS @listed = internal
; HAS @companion = internal
; HAS @behind_alias = internal
; HAS @in_prefix = internal
; HAS define internal i32 @personality
; LACKS dead
