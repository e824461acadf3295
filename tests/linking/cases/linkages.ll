; FILE a.ll
@strong_first = global i32 1
@weak_first = weak global i32 1
@weak_both = weak global i32 1
@once_then_weak = linkonce global i32 1
@available = available_externally global i32 1
@unused_once = linkonce global i32 1
@unused_internal = internal global i32 1
@declared = external hidden global i32
@optional = extern_weak global i32
@uses = global [4 x ptr] [ptr @once_then_weak, ptr @available, ptr @declared, ptr @optional]
; FILE b.ll
@strong_first = weak global i32 2
@weak_first = global i32 2
@weak_both = weak global i32 2
@once_then_weak = weak global i32 2
@available = linkonce_odr global i32 2
@declared = unnamed_addr global i64 2
@optional = extern_weak global i32
; HAS @strong_first = global i32 1
; HAS @weak_first = global i32 2
; HAS @weak_both = weak global i32 1
; HAS @once_then_weak = weak global i32 2
; HAS @available = linkonce_odr global i32 2
; HAS @declared = hidden global i64 2
; HAS @optional = extern_weak global i32
; LACKS unused
