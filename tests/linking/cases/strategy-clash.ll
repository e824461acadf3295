; FILE a.ll
declare void @unused() gc "shadow-stack"
declare void @plain()
@use = global ptr @plain
; FILE b.ll
declare void @plain() gc "coreclr"
; FILE c.ll
declare void @unused() gc "erlang" ; ERROR `shadow-stack` in a.ll, but has strategy `erlang` in c.ll
define void @plain() gc "erlang" { ; ERROR `coreclr` in b.ll, but has strategy `erlang` in c.ll
  ret void
}
; UNLIKE LLVM: it does not compare strategies.
