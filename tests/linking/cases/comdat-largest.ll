; FILE a.ll
$c = comdat any
@c = global i32 1, comdat
@gone = global i32 1, comdat($c)
@name = alias void (), ptr @f
define void @f() comdat($c) {
  ret void
}
@local = internal global ptr null, comdat($c)
@unused = internal global i32 1, comdat($c)
@unused_user = global ptr @unused, comdat($c)
@use = global [4 x ptr] [ptr @gone, ptr @f, ptr @name, ptr @local]
; FILE b.ll
$c = comdat largest
@c = global i64 2, comdat
; FILE c.ll
$c = comdat any
@c = global i128 3, comdat
; HAS $c = comdat largest
; HAS @c = global i128 3, comdat
; HAS @gone = external global i32
; HAS declare void @f()
; HAS declare void @name()
; HAS @local = internal global ptr null
; LACKS unused
; UNLIKE LLVM: it leaves a declaration in the comdat, and then rejects its own result.
