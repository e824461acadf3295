; FILE a.ll
define linkonce_odr void @shared(i32 %n) !dbg !4 {
    #dbg_value(i32 %n, !7, !DIExpression(), !6)
  ret void, !dbg !6
}
@a = global ptr @shared
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!4 = distinct !DISubprogram(name: "shared in a", file: !1, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!5 = !DISubroutineType(types: !{null, !3})
!6 = !DILocation(line: 1, scope: !4)
!7 = !DILocalVariable(name: "n", arg: 1, scope: !4, type: !3)
; FILE b.ll
define linkonce_odr void @shared(i32 %n) !dbg !4 {
    #dbg_value(i32 %n, !7, !DIExpression(), !6)
  ret void, !dbg !6
}
@b = global ptr @shared
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "b.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!4 = distinct !DISubprogram(name: "shared in b", file: !1, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!5 = !DISubroutineType(types: !{null, !3})
!6 = !DILocation(line: 1, scope: !4)
!7 = !DILocalVariable(name: "n", arg: 1, scope: !4, type: !3)
; HAS shared in a
; HAS "b.c"
; LACKS shared in b
