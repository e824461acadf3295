; FILE a.ll
$kind = comdat any
$size = comdat samesize
$value = comdat exactmatch
$equal = comdat exactmatch
$code = comdat largest
@kind = global i32 1, comdat
@size = global i32 1, comdat
@value = global i32 1, comdat
@equal = global i32 1, comdat
@code = global i32 1, comdat
; FILE b.ll
$kind = comdat samesize
$size = comdat samesize
$value = comdat exactmatch
$equal = comdat exactmatch
$code = comdat largest
@kind = global i32 1, comdat ; ERROR is `any` in a.ll, but is `samesize` in b.ll
@size = global i64 1, comdat ; ERROR has 4 bytes in a.ll, but has 8 in b.ll
@value = global i32 2, comdat ; ERROR must match exactly
@equal = global i32 1, comdat
define void @code() comdat { ; ERROR lacks a variable of its name
  ret void
}
