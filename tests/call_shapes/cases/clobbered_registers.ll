; Holds a number in a register across a call of a function that keeps no register.
declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

define void @clobber() noinline "no_callee_saved_registers" gc "statepoint-example" {
  call void @rt_collect()
  call void asm sideeffect "xorl %ebx, %ebx; xorl %r12d, %r12d; xorl %r13d, %r13d; xorl %r14d, %r14d; xorl %r15d, %r15d", "~{rbx},~{r12},~{r13},~{r14},~{r15},~{flags}"()
  ret void
}

define i32 @main(i32 %argc) gc "statepoint-example" {
  %object = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 41, ptr addrspace(1) %object
  call void @clobber()
  %held = load i64, ptr addrspace(1) %object
  %one = sext i32 %argc to i64
  %sum = add i64 %held, %one
  call void @rt_print(i64 %sum)
  ret i32 0
}
