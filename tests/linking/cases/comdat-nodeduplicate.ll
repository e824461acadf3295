; FILE a.ll
$c = comdat nodeduplicate
@c = weak global i32 1, comdat
; FILE b.ll
$c = comdat nodeduplicate
@c = global i32 2, comdat
; HAS @c = global i32 2, comdat
; HAS private global i32 1, comdat($c)
