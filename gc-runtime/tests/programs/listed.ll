; Three roots that are not null, and one that is.
@shared = weak global ptr addrspace(1) inttoptr (i64 8 to ptr addrspace(1))
@pairs = internal global [6 x i64] [i64 1, i64 16, i64 1, i64 0, i64 1, i64 24]

@table = private global [2 x { ptr, i64, i64 }] [
  { ptr, i64, i64 } { ptr @shared, i64 1, i64 8 },
  { ptr, i64, i64 } { ptr getelementptr (i8, ptr @pairs, i64 8), i64 3, i64 16 }
], section "tenure_globals", align 8
@llvm.used = appending global [1 x ptr] [ptr @table], section "llvm.metadata"
