target datalayout = "P1-A5"

/* Numbers may have gaps, { and intrinsics need no declaration. */
@4 = global ptr addrspace(1) blockaddress(@f, %20)

define i8 @f(i8 %3, i16 %wide) {
  %slot = alloca i8, addrspace("A")
  %10 = call i8 @llvm.umax(i8 %3, i8 1)
  call i16 @llvm.umax(i16 %wide, i16 1)
  call i8 @llvm.umax(i8 %3, i8 2)
  br label %20
20:
  ret i8 %10
}
