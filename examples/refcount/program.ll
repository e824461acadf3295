; Each audit prints the counts of %a, %b and %array. The comment beside it is what it must print.
@one = global ptr addrspace(1) null
@table = global [4 x ptr addrspace(1)] zeroinitializer
@zeros = private constant [8 x i8] zeroinitializer

declare ptr addrspace(1) @rc_alloc(i64, i64)
declare i64 @rc_collect()
declare void @rc_audit() "gc-leaf-function"
declare void @llvm.memcpy.p0.p1.i64(ptr, ptr addrspace(1), i64, i1)
declare void @llvm.memcpy.p1.p0.i64(ptr addrspace(1), ptr, i64, i1)
declare void @llvm.memmove.p1.p1.i64(ptr addrspace(1), ptr addrspace(1), i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memset.p1.i64(ptr addrspace(1), i8, i64, i1)

define void @set(ptr %slot, ptr addrspace(1) %value) gc "refcount" {
  store ptr addrspace(1) %value, ptr %slot
  ret void
}

define i32 @main() gc "refcount" {
  %local = alloca [2 x ptr addrspace(1)]
  %array = call ptr addrspace(1) @rc_alloc(i64 4, i64 8)
  %b = call ptr addrspace(1) @rc_alloc(i64 0, i64 8)
  %a = call ptr addrspace(1) @rc_alloc(i64 1, i64 0)
  %at1 = getelementptr ptr addrspace(1), ptr addrspace(1) %array, i64 1
  %at2 = getelementptr ptr addrspace(1), ptr addrspace(1) %array, i64 2
  %at4 = getelementptr ptr addrspace(1), ptr addrspace(1) %array, i64 4

  ; Stores, also twice into a new object.
  store ptr addrspace(1) %b, ptr addrspace(1) %a
  store ptr addrspace(1) null, ptr addrspace(1) %a
  store ptr addrspace(1) %a, ptr addrspace(1) %array
  store ptr addrspace(1) %a, ptr addrspace(1) %array
  store ptr addrspace(1) %b, ptr addrspace(1) %at1
  store i64 -1, ptr addrspace(1) %at4
  call void @rc_audit() ; 1 1 0

  ; Overlapping moves, up and down: a b - -, then a a b -, then a b - -.
  call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) %at1, ptr addrspace(1) %array, i64 24, i1 false)
  call void @rc_audit() ; 2 1 0
  call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) %array, ptr addrspace(1) %at1, i64 24, i1 false)
  call void @rc_audit() ; 1 1 0

  ; Through the frame, which does not count.
  call void @llvm.memcpy.p0.p1.i64(ptr %local, ptr addrspace(1) %array, i64 16, i1 false)
  call void @set(ptr %local, ptr addrspace(1) %b)
  call void @rc_audit() ; 1 1 0
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %at2, ptr %local, i64 16, i1 false)
  call void @rc_audit() ; 1 3 0

  ; An aggregate and a vector.
  %pair = load { ptr addrspace(1), ptr addrspace(1) }, ptr addrspace(1) %array
  store { ptr addrspace(1), ptr addrspace(1) } %pair, ptr addrspace(1) %at2
  call void @rc_audit() ; 2 2 0
  %lanes = load <2 x ptr addrspace(1)>, ptr addrspace(1) %array, align 8
  store <2 x ptr addrspace(1)> %lanes, ptr addrspace(1) %at1, align 8
  call void @rc_audit() ; 2 2 0

  ; A failed exchange changes nothing.
  cmpxchg ptr addrspace(1) %array, ptr addrspace(1) %b, ptr addrspace(1) %array seq_cst seq_cst
  call void @rc_audit() ; 2 2 0
  cmpxchg ptr addrspace(1) %array, ptr addrspace(1) %a, ptr addrspace(1) %b seq_cst seq_cst
  call void @rc_audit() ; 1 3 0
  atomicrmw xchg ptr addrspace(1) %at2, ptr addrspace(1) %a seq_cst
  call void @rc_audit() ; 2 2 0

  ; Globals: by name, through a pointer, and in bulk.
  store ptr addrspace(1) %array, ptr @one
  call void @rc_audit() ; 2 2 1
  call void @set(ptr @one, ptr addrspace(1) %a)
  cmpxchg ptr @one, ptr addrspace(1) %b, ptr addrspace(1) null seq_cst seq_cst
  call void @rc_audit() ; 3 2 0
  call void @llvm.memcpy.p0.p1.i64(ptr @table, ptr addrspace(1) %array, i64 32, i1 false)
  call void @rc_audit() ; 5 4 0
  call void @llvm.memset.p0.i64(ptr getelementptr (i8, ptr @table, i64 8), i8 0, i64 24, i1 false)
  call void @rc_audit() ; 3 3 0

  ; Constant bytes, and a fill that runs on into data.
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %array, ptr @zeros, i64 8, i1 false)
  call void @rc_audit() ; 3 2 0
  call void @llvm.memset.p1.i64(ptr addrspace(1) %at2, i8 0, i64 24, i1 false)
  call void @rc_audit() ; 2 1 0

  ; The frame keeps %array, and then nothing does.
  store ptr addrspace(1) null, ptr @one
  call i64 @rc_collect()
  call void @rc_audit() ; 1 1 0
  store i64 0, ptr addrspace(1) %at4
  call i64 @rc_collect()
  call void @rc_audit() ; 1
  ret i32 0
}
