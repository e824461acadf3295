@own = thread_local global ptr addrspace(1) null ; error: is thread-local
@registered = thread_local global ptr addrspace(1) null
@by_hand = thread_local global ptr addrspace(1) null #0
@either = global i64 0
@typed = global { ptr addrspace(1), double } zeroinitializer
@arena = global [64 x i8] zeroinitializer
@unsized = external global [0 x i64]
@preset = global { i64, double } { i64 0, double 1.5 } ; error: the same bytes
@copy = global { ptr addrspace(1) } zeroinitializer
@number = global i64 5
@not_a_copy = global ptr addrspace(1) null
%union.U = type { ptr addrspace(1) }
@union = global %union.U zeroinitializer

declare void @rt_add_root(ptr) "gc-leaf-function"
declare ptr @llvm.threadlocal.address.p0(ptr)

define void @f(ptr addrspace(1) %p, i64 %n, double %x) gc "statepoint-example" {
  %mine = call ptr @llvm.threadlocal.address.p0(ptr @registered)
  call void @rt_add_root(ptr %mine)
  store ptr addrspace(1) %p, ptr @either
  store i64 0, ptr @either
  store i64 %n, ptr @either ; error: the same bytes
  store double %x, ptr getelementptr (i8, ptr @typed, i64 8)
  store double %x, ptr @typed ; error: the same bytes
  %anywhere = getelementptr i8, ptr @arena, i64 %n
  store ptr addrspace(1) %p, ptr %anywhere ; error: cannot be listed
  %beyond = getelementptr i64, ptr @unsized, i64 %n
  store ptr addrspace(1) %p, ptr %beyond ; error: without its full size
  store ptr addrspace(1) %p, ptr getelementptr (i8, ptr @preset, i64 8)
  %word = load i64, ptr addrspace(1) %p
  store i64 %word, ptr @copy
  store i64 %word, ptr @union ; error: the same bytes
  %five = load i64, ptr @number
  store i64 %five, ptr @not_a_copy ; error: the same bytes
  ret void
}

attributes #0 = { "tenure-unlisted" }
