; FILE a.ll
@grows = common global i32 0, align 16
@stays = common global i64 0, align 4
@defined = common global i64 0
@over_weak = weak global i8 1
; FILE b.ll
@grows = common global i64 0, align 8
@stays = common global i32 0, align 8
@defined = global i8 2
@over_weak = common global i16 0
; HAS @grows = common global i64 0, align 16
; HAS @stays = common global i64 0, align 8
; HAS @defined = global i8 2
; HAS @over_weak = common global i16 0
