; run: opt --passes inline
declare void @llvm.dbg.value(metadata, metadata, metadata)
declare void @external()

define void @inner(i1 %x) gc "plain" !dbg !4 {
entry:
  call void @llvm.dbg.value(metadata i1 %x, metadata !10, metadata !DIExpression()), !dbg !7
  br label %loop
loop:
  call void @external(), !dbg !7
  br i1 %x, label %loop, label %done, !dbg !7, !llvm.loop !11
done:
  ret void, !dbg !7
}

define void @middle(i1 %x) gc "plain" !dbg !5 {
  call void @inner(i1 %x), !dbg !8
  ret void, !dbg !8
}

define void @without_positions(i1 %x) gc "plain" {
  call void @middle(i1 %x) noinline
  ret void
}

; [plain] 2 @external(), !dbg
; [plain] @middle( .. !dbg
define void @outer(i1 %x) gc "plain" !dbg !6 {
  call void @middle(i1 %x), !dbg !9
  call void @middle(i1 %x), !dbg !9
  call void @without_positions(i1 %x)
  ret void, !dbg !9
}

; [plain] 0 !dbg
; [plain] 1 @external
define void @plain_caller(i1 %x) gc "plain" {
  call void @middle(i1 %x)
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
!4 = distinct !DISubprogram(name: "inner", file: !1, line: 1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!5 = distinct !DISubprogram(name: "middle", file: !1, line: 5, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!6 = distinct !DISubprogram(name: "outer", file: !1, line: 9, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!7 = !DILocation(line: 2, scope: !4)
!8 = !DILocation(line: 6, scope: !5)
!9 = !DILocation(line: 10, scope: !6)
!10 = !DILocalVariable(name: "x", scope: !4, file: !1, line: 1)
!11 = distinct !{!11, !7}
