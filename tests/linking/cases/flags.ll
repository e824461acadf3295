; FILE a.ll
!llvm.module.flags = !{!0, !1, !2, !3, !4, !5, !6, !7, !8}
!0 = !{i32 1, !"same", i32 1}
!1 = !{i32 2, !"warn", i32 1}
!2 = !{i32 1, !"overridden", i32 1}
!3 = !{i32 5, !"append", !{i32 1, i32 2}}
!4 = !{i32 6, !"unique", !{!"x", !"y"}}
!5 = !{i32 7, !"max", i32 1}
!6 = !{i32 8, !"min", i32 5}
!7 = !{i32 8, !"min-alone", i32 5}
!8 = !{i32 2, !"warn-max", i32 9}
; FILE b.ll
!llvm.module.flags = !{!0, !1, !2, !3, !4, !5, !6, !7, !8}
!0 = !{i32 1, !"same", i32 1}
!1 = !{i32 2, !"warn", i32 2}
!2 = !{i32 4, !"overridden", i32 2}
!3 = !{i32 5, !"append", !{i32 2, i32 3}}
!4 = !{i32 6, !"unique", !{!"y", !"z"}}
!5 = !{i32 7, !"max", i32 2}
!6 = !{i32 8, !"min", i32 2}
!7 = !{i32 3, !"needs", !{!"max", i32 2}}
!8 = !{i32 7, !"warn-max", i32 3}
; HAS !"warn", i32 1}
; HAS module flag "warn" is 1 with behaviour 2 in a.ll, but is 2 with behaviour 2 in b.ll
; HAS !{i32 4, !"overridden", i32 2}
; HAS !{i32 1, i32 2, i32 2, i32 3}
; HAS !{!"x", !"y", !"z"}
; HAS !{i32 7, !"max", i32 2}
; HAS !{i32 8, !"min", i32 2}
; HAS !{i32 8, !"min-alone", i32 0}
; HAS !{i32 7, !"warn-max", i32 9}
