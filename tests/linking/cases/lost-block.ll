; FILE a.ll
@table = global ptr blockaddress(@f, %next) ; ERROR `@table` in a.ll has the address of a block that `@f` from b.ll lacks
define weak void @f() {
  br label %next
next:
  ret void
}
; FILE b.ll
define void @f() {
  ret void
}
; UNLIKE LLVM: it turns the address into 1.
