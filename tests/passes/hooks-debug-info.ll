; run: lower
declare void @slow()

define void @poll() !dbg !4 {
  call void @slow(), !dbg !7
  ret void, !dbg !7
}

; [every-entry] 2 @slow(), !dbg
define void @outer(i1 %x) gc "plain" !dbg !6 {
entry:
  br label %loop
loop:
  br i1 %x, label %loop, label %done
done:
  ret void, !dbg !9
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
!4 = distinct !DISubprogram(name: "inner", file: !1, line: 1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!6 = distinct !DISubprogram(name: "outer", file: !1, line: 9, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!7 = !DILocation(line: 2, scope: !4)
!9 = !DILocation(line: 10, scope: !6)
