; FILE a.ll
@dead = internal global i32 1
@section = global i32 1, !associated !{ptr @dead}
define void @f() !dbg !2 {
    #dbg_value(ptr @dead, !4, !DIExpression(), !3)
  ret void, !note !{ptr getelementptr (i8, ptr @dead, i64 1), ptr @f}
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!5}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = distinct !DISubprogram(name: "f", file: !1, spFlags: DISPFlagDefinition, unit: !0)
!3 = !DILocation(line: 1, scope: !2)
!4 = !DILocalVariable(name: "p", scope: !2)
!5 = !{i32 2, !"Debug Info Version", i32 3}
; HAS #dbg_value(ptr poison
; HAS !{null, ptr @f}
; LACKS @dead
; LACKS !associated
; UNLIKE LLVM: it leaves `!associated !{null}`, and then rejects its own result.
