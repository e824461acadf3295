; FILE a.ll
@v = external global i32, !note !0
@unused = internal global i32 1
@owner = internal global i32 1
@section = global ptr @v, !associated !{ptr @owner}
!ident = !{!0}
!list = !{!1}
!0 = !{!"one compiler", !{!"nested"}}
!1 = !{ptr @unused, ptr @v}
; FILE b.ll
@v = global i32 2
!ident = !{!0}
!list = !{!1}
!0 = !{!"one compiler", !{!"nested"}}
!1 = distinct !{!1, ptr @v}
; HAS !{null, ptr @v}
; HAS @owner = internal
; LACKS @unused
