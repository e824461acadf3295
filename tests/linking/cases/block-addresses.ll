; FILE a.ll
declare void @f()
@use = global ptr @f
; FILE b.ll
@table = global ptr blockaddress(@f, %next)
define void @f() {
  br label %next
next:
  ret void
}
; HAS blockaddress(@f, %next)
