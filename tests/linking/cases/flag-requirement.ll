; FILE a.ll
!llvm.module.flags = !{!0, !1} ; ERROR lacks the value that a.ll requires
!0 = !{i32 7, !"level", i32 1}
!1 = !{i32 3, !"needs", !{!"level", i32 1}}
; FILE b.ll
!llvm.module.flags = !{!0}
!0 = !{i32 7, !"level", i32 2}
