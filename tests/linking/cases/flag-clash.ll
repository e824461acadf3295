; FILE a.ll
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"wchar_size", i32 4}
; FILE b.ll
!llvm.module.flags = !{!0} ; ERROR "wchar_size" is 4 with behaviour 1 in a.ll, but is 2
!0 = !{i32 1, !"wchar_size", i32 2}
