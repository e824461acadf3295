; Calls a function that returns x86_fp80.
target triple = "x86_64-unknown-linux-gnu"
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

define x86_fp80 @twice(x86_fp80 %a) noinline gc "statepoint-example" {
  call void @rt_collect()
  %r = fadd x86_fp80 %a, %a
  ret x86_fp80 %r
}

define i32 @main() gc "statepoint-example" {
  %x = sitofp i32 21 to x86_fp80
  %r = call x86_fp80 @twice(x86_fp80 %x)
  %i = fptosi x86_fp80 %r to i64
  call void @rt_print(i64 %i)
  ret i32 0
}
