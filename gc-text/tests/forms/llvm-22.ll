@table = constant [4 x ptr] zeroinitializer
@inside = global ptr getelementptr inbounds nuw inrange(-8, 16) ([4 x ptr], ptr @table, i32 0, i32 1), code_model "large"
@signed = global ptr ptrauth (ptr @table, i32 0, i64 7)

define range(i64 0, 9) i64 @f(ptr captures(address, read_provenance) initializes((0, 4), (8, 12)) %p, <4 x i8> %v) !dbg !0 {
  %address = ptrtoaddr ptr %p to i64
    #dbg_value(i64 %address, !3, !DIExpression(), !4)
  %bits = or disjoint <4 x i8> %v, splat (i8 1)
    #dbg_value(!DIArgList(i64 %address), !3, !DIExpression(DW_OP_LLVM_arg, 0), !4)
  %less = icmp samesign ult i64 %address, 4
  %wide = zext nneg i1 %less to i64
  ret i64 %wide
}

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!5}

!0 = distinct !DISubprogram(name: "f", spFlags: DISPFlagDefinition, unit: !1)
!1 = distinct !DICompileUnit(language: DW_LANG_C99, file: !2)
!2 = !DIFile(filename: "f.c", directory: "")
!3 = !DILocalVariable(name: "p", scope: !0)
!4 = !DILocation(line: 1, scope: !0)
!5 = !{i32 2, !"Debug Info Version", i32 3}

^0 = module: (path: "f.o", hash: (0, 0, 0, 0, 0))
^1 = blockcount: 1
