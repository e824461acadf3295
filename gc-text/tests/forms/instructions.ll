%pair = type { i32, [2 x ptr] }

declare fastcc signext i8 @narrow(i8 zeroext, ptr byval(%pair) align 8)
declare i32 @format(ptr, ...)

define void @arithmetic(i32 %a, <2 x double> %v, i128 %wide) {
  %1 = add nuw nsw i32 %a, -1
  %2 = udiv exact i32 %1, 2
  %3 = xor i32 %2, %1
  %4 = fneg nnan <2 x double> %v
  %5 = fmul fast <2 x double> %4, <double 1.500000e+00, double 0x7FF8000000000000>
  %6 = fcmp ninf ult <2 x double> %5, zeroinitializer
  %7 = select <2 x i1> %6, <2 x double> %v, <2 x double> poison
  %8 = icmp sle i128 %wide, 170141183460469231731687303715884105727
  %9 = freeze i1 %8
  %10 = zext i1 %9 to i64
  %11 = inttoptr i64 %10 to ptr
  %12 = addrspacecast ptr %11 to ptr addrspace(1)
  %13 = shufflevector <2 x double> %7, <2 x double> undef, <3 x i32> <i32 0, i32 undef, i32 1>
  %14 = extractelement <3 x double> %13, i32 2
  %15 = insertelement <vscale x 2 x double> poison, double %14, i64 0
  %16 = insertvalue %pair zeroinitializer, ptr %11, 1, 0
  %17 = extractvalue %pair %16, 1
  %18 = extractvalue [2 x ptr] %17, 1
  ret void
}

define void @memory(ptr %p, i64 %n, <2 x i64> %lanes) {
entry:
  %one = alloca %pair, align 16
  %many = alloca i8, i64 %n, align 1, addrspace(5)
  %field = getelementptr inbounds %pair, ptr %one, i64 0, i32 1, i64 %n
  %fields = getelementptr i8, ptr %p, <2 x i64> %lanes
  %first = extractelement <2 x ptr> %fields, i32 0
  %plain = load volatile i32, ptr %first, align 4, !range !0
  %shared = load atomic ptr, ptr %field syncscope("one group") acquire, align 8
  store atomic volatile i32 %plain, ptr %shared release, align 4
  %swapped = cmpxchg weak ptr %p, i32 %plain, i32 7 acq_rel monotonic, align 4
  %won = extractvalue { i32, i1 } %swapped, 1
  %old = atomicrmw volatile umax ptr %p, i32 3 seq_cst, align 4
  fence syncscope("singlethread") seq_cst
  %next = va_arg ptr %p, double
  ret void
}

define i32 @control(i32 %n) {
entry:
  br label %"loop head"

"loop head":
  %i = phi i32 [ 0, %entry ], [ %"1st", %0 ]
  switch i32 %i, label %0 [
    i32 7, label %computed
    i32 -2, label %never
  ]

0:
  %"1st" = add i32 %i, 1
  br i1 true, label %"loop head", label %done, !prof !1

computed:
  indirectbr ptr blockaddress(@control, %1), [label %1, label %never]

1:
  callbr void asm sideeffect "", "!i"()
          to label %done [label %never]

never:
  unreachable

done:
  ret i32 %n
}

define i32 @calls(ptr %p, ...) {
  %1 = notail call fastcc signext i8 @narrow(i8 zeroext 1, ptr byval(%pair) align 8 %p) #0
  %2 = tail call nsz float %p(float 0.000000e+00) [ "deopt"(i8 %1, ptr null), "empty"() ]
  %3 = call i32 asm inteldialect "mov $0, 1\0A", "=r"()
  %4 = musttail call i32 (ptr, ...) @format(ptr %p, ...)
  ret i32 %4
}

attributes #0 = { nounwind "key"="value" }

!0 = !{i32 0, i32 10}
!1 = !{!"branch_weights", i32 1, i32 9}
