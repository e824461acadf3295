; FILE a.ll
target triple = "x86_64-unknown-linux-gnu"
module asm "# first"
; FILE b.ll
target triple = "x86_64-pc-linux-gnu"
module asm "# second"
; HAS warning[triple-clash]
; HAS target triple = "x86_64-unknown-linux-gnu"
; HAS module asm "# second"
