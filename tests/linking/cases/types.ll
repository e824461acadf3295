; FILE a.ll
%Same = type { i32 }
%Differs = type { i8 }
%Late = type opaque
@late = external global %Late
@a = global { %Same, %Differs, ptr } { %Same zeroinitializer, %Differs zeroinitializer, ptr @late }
; FILE b.ll
%Same = type { i32 }
%Differs = type { i16 }
%Late = type { i64 }
@b = global { %Same, %Differs, %Late } zeroinitializer
; HAS %Differs = type { i8 }
; HAS = type { i16 }
; HAS %Late = type { i64 }
; HAS @late = external global %Late
; LACKS %Same.
; LACKS opaque
; UNLIKE LLVM: it merges an opaque type only where two globals of one name show it the way.
