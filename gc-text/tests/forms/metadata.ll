@counter = global i32 0

declare void @llvm.dbg.value(metadata, metadata, metadata)

define i32 @f(i32 %a) !dbg !0 {
  call void @llvm.dbg.value(metadata i32 %later, metadata !5, metadata !DIExpression()), !dbg !7
  call void @llvm.dbg.value(metadata i32 7, metadata !5, metadata !DIExpression()), !dbg !7
  %later = add i32 %a, 1, !dbg !7, !my\20kind !8
  call void @llvm.dbg.value(metadata !DIArgList(i32 %a, i32 1), metadata !5, metadata !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value)), !dbg !7
  ret i32 %later, !dbg !7
}

!\30th = !{!9}
!llvm.dbg.cu = !{!4}
!llvm.module.flags = !{!10}

!0 = distinct !DISubprogram(name: "f\C3\A9", scope: !1, file: !1, line: 1, type: !2, flags: DIFlagPrototyped | DIFlagArtificial, spFlags: DISPFlagDefinition, unit: !4)
!1 = !DIFile(filename: "f.c", directory: "C:\5Csrc")
!2 = !DISubroutineType(types: !3)
!3 = !{null}
!4 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, isOptimized: true, emissionKind: FullDebug)
!5 = !DILocalVariable(name: "a", scope: !0, file: !1, type: !6)
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = !DILocation(line: 2, column: 3, scope: !0)
!8 = distinct !{!8, !"text", ptr @counter, { i8 } { i8 1 }, !{!{}}}
!9 = !{!GenericDINode(tag: 3, operands: {!1, null}), !DITemplateValueParameter(value: i32 -4), !DISubrange(count: -1)}
!10 = !{i32 2, !"Debug Info Version", i32 3}
