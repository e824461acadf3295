; FILE a.ll
@a = global i32 1
; FILE b.ll
target datalayout = "e-p:64:64"
; FILE c.ll

target datalayout = "e-p:32:32" ; ERROR is "e-p:64:64" in b.ll, but is "e-p:32:32" in c.ll
; UNLIKE LLVM: it only warns.
