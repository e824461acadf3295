; FILE a.ll
$c = comdat any
@c = global i32 1, comdat
@companion = linkonce global i32 1, comdat($c)
; FILE b.ll
$c = comdat any
@c = global i32 2, comdat
@only_here = global i32 2, comdat($c)
@use = global ptr @only_here
; HAS @c = global i32 1, comdat
; HAS @companion = linkonce global i32 1
; HAS @only_here = external global i32
