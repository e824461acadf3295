; Valid IR that has many of LLVM's keywords, for tests to misspell and misplace.
target datalayout = "e-m:e-p270:32:32-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"

$shared = comdat any

@count = common global i32 0, align 4
@ratio = internal thread_local(initialexec) unnamed_addr constant float 0.5, section "data"
@imported = external dllimport global double
@other = weak hidden alias i32, ptr @table
@table = linkonce_odr dso_local global [2 x i64] [i64 1, i64 ptrtoint (ptr @count to i64)], comdat($shared)
@llvm.used = appending global [1 x ptr] [ptr @table], section "llvm.metadata"

declare noalias noundef align 16 ptr @allocate(i64 noundef, i32 zeroext allocalign) nounwind allocsize(0) allockind("alloc,zeroed")
declare fastcc void @fill(ptr sret({ i64, i64 }) writable, ptr byval(i64) align 8, i8 signext inreg) memory(argmem: write)
declare nonnull ptr @same(ptr returned readonly dereferenceable(8), ptr captures(none), float nofpclass(nan inf)) cold
declare i32 @print(ptr nocapture, ...)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1 immarg)
declare { i32, i1 } @llvm.sadd.with.overflow.i32(i32, i32)
declare i32 @llvm.ctlz.i32(i32, i1)

define range(i32 0, 33) i32 @numbers(i32 %n, double %x, ptr %p) noinline optnone "frame-pointer"="all" !dbg !10 {
  %sum = add nuw nsw i32 %n, 1, !dbg !13
    #dbg_value(i32 %sum, !14, !DIExpression(DW_OP_plus_uconst, 4), !13)
  %half = udiv exact i32 %sum, 2
  %both = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %half, i32 %n)
  %zeros = call i32 @llvm.ctlz.i32(i32 %n, i1 false)
  %root = fmul nnan contract double %x, 2.5e+00
  %less = fcmp olt double %root, 0x7FF0000000000000
  %seen = load atomic volatile i32, ptr %p acquire, align 4, !range !0, !tbaa !1
  %next = load ptr, ptr %p, !nonnull !5, !align !6, !alias.scope !7
  store atomic i32 %seen, ptr %next syncscope("singlethread") release, align 4
  %swap = cmpxchg weak ptr %p, i32 0, i32 %n acq_rel monotonic
  %old = atomicrmw umax ptr %p, i32 %n seq_cst
  fence acquire
  %copy = call i32 asm sideeffect "", "=r,0,*m,~{memory}"(i32 %n, ptr elementtype(i32) %p)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %p, ptr %next, i64 8, i1 false)
  %printed = tail call i32 (ptr, ...) @print(ptr noundef %p, i32 signext %n) [ "deopt"(i32 1) ]
  br i1 %less, label %again, label %done, !prof !4
again:
  %more = musttail call i32 @numbers(i32 %copy, double %x, ptr %p), !dbg !13
  ret i32 %more
done:
  ret i32 %zeros
}

!llvm.module.flags = !{!16}
!llvm.dbg.cu = !{!11}

!0 = !{i32 0, i32 4, i32 8, i32 9}
!1 = !{!2, !2, i64 0}
!2 = !{!"int", !3, i64 0}
!3 = !{!"root"}
!4 = !{!"branch_weights", i32 1, i32 9}
!5 = !{}
!6 = !{i64 8}
!7 = !{!8}
!8 = distinct !{!8, !9}
!9 = distinct !{!9}
!10 = distinct !DISubprogram(name: "numbers", file: !12, line: 1, spFlags: DISPFlagDefinition, unit: !11)
!11 = distinct !DICompileUnit(language: DW_LANG_C99, file: !12, isOptimized: true, emissionKind: FullDebug)
!12 = !DIFile(filename: "numbers.c", directory: "")
!13 = !DILocation(line: 2, column: 3, scope: !10)
!14 = !DILocalVariable(name: "sum", scope: !10, type: !15)
!15 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!16 = !{i32 2, !"Debug Info Version", i32 3}
