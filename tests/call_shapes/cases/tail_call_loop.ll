; Three functions pass a million tail calls round, with more and fewer arguments on the stack. One
; returns through a phi, as after the optimiser; one has stack memory; one says musttail.
declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)

define tailcc i64 @few(ptr addrspace(1) %total, i64 %n) noinline gc "statepoint-example" {
entry:
  switch i64 %n, label %again [ i64 0, label %last
                                i64 500000, label %halfway ]
last:
  call void @rt_collect()
  %sum = load i64, ptr addrspace(1) %total
  br label %out
halfway:
  call void @rt_collect()
  br label %again
again:
  %result = tail call tailcc i64 @many(i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8, i64 %n, ptr addrspace(1) %total)
  br label %out
out:
  %either = phi i64 [ %sum, %last ], [ %result, %again ]
  ret i64 %either
}

define tailcc i64 @many(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, i64 %h, i64 %n, ptr addrspace(1) %total) noinline gc "statepoint-example" {
entry:
  %scratch = alloca i64
  call void @llvm.lifetime.start.p0(i64 8, ptr %scratch)
  store volatile i64 %h, ptr %scratch
  %step = load volatile i64, ptr %scratch
  %result = tail call tailcc i64 @some(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %n, ptr addrspace(1) %total, i64 %step)
  call void @llvm.lifetime.end.p0(i64 8, ptr %scratch)
  ret i64 %result
}

define tailcc i64 @some(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %n, ptr addrspace(1) %total, i64 %step) noinline gc "statepoint-example" {
entry:
  %old = load i64, ptr addrspace(1) %total
  %new = add i64 %old, %step
  store i64 %new, ptr addrspace(1) %total
  %less = sub i64 %n, 1
  %result = musttail call tailcc i64 @few(ptr addrspace(1) %total, i64 %less)
  ret i64 %result
}

define i32 @main() gc "statepoint-example" {
  %total = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  %sum = call tailcc i64 @few(ptr addrspace(1) %total, i64 1000000)
  call void @rt_print(i64 %sum)
  %same = load i64, ptr addrspace(1) %total
  call void @rt_print(i64 %same)
  ret i32 0
}
