; Keeps the numbers 1 to 7 in places outside the heap, and prints them after the heap has been reused.
declare ptr addrspace(1) @tenure_alloc(i64, i64)
declare void @tenure_collect()
declare void @tenure_print(i64)
declare void @tenure_add_root(ptr)
declare i64 @tenure_collections()
declare ptr @tenure_spawn(ptr, i64)
declare i64 @tenure_join(ptr)
declare ptr @calloc(i64, i64) "gc-leaf-function"
declare void @llvm.memset.p1.i64(ptr addrspace(1), i8, i64, i1)

@own = thread_local global ptr addrspace(1) null
@plain = global ptr addrspace(1) null
@packed = global <{ i8, ptr addrspace(1) }> zeroinitializer, align 8
@object = addrspace(1) global ptr addrspace(1) null
@bytes = addrspace(1) global [64 x i8] zeroinitializer

define ptr addrspace(1) @box(i64 %n) noinline gc "mmtk" {
  %box = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8)
  store i64 %n, ptr addrspace(1) %box
  ret ptr addrspace(1) %box
}

define void @put(ptr %slot, i64 %n) noinline gc "mmtk" {
  %box = call ptr addrspace(1) @box(i64 %n)
  store ptr addrspace(1) %box, ptr %slot, align 1
  ret void
}

; The write barrier runs on objects that are not MMTk's.
define void @set(ptr addrspace(1) %object, i64 %n) noinline gc "mmtk" {
  %box = call ptr addrspace(1) @box(i64 %n)
  store ptr addrspace(1) %box, ptr addrspace(1) %object
  ret void
}

define void @clear(ptr addrspace(1) %object, i64 %size) noinline gc "mmtk" {
  call void @llvm.memset.p1.i64(ptr addrspace(1) %object, i8 0, i64 %size, i1 false)
  ret void
}

define void @show(ptr %slot) noinline gc "mmtk" {
  %box = load ptr addrspace(1), ptr %slot, align 1
  %n = load i64, ptr addrspace(1) %box
  call void @tenure_print(i64 %n)
  ret void
}

define void @churn() noinline gc "mmtk" {
entry:
  call void @tenure_collect()
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %box = call ptr addrspace(1) @box(i64 -1)
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 1500000
  br i1 %more, label %loop, label %done
done:
  ret void
}

define i64 @visitor(i64 %n) gc "mmtk" {
  call void @tenure_add_root(ptr @own)
  call void @put(ptr @own, i64 %n)
  call void @churn()
  call void @show(ptr @own)
  ret i64 0
}

define i32 @main() gc "mmtk" {
  %local = alloca ptr addrspace(1)
  store ptr addrspace(1) null, ptr %local
  %in.frame = addrspacecast ptr %local to ptr addrspace(1)
  %allocated = call ptr @calloc(i64 1, i64 8)
  call void @tenure_add_root(ptr @own)
  call void @tenure_add_root(ptr %allocated)
  call void @put(ptr @own, i64 2)
  call void @put(ptr %allocated, i64 3)
  call void @put(ptr @plain, i64 4)
  call void @put(ptr getelementptr (i8, ptr @packed, i64 1), i64 5)
  call void @set(ptr addrspace(1) @object, i64 6)
  call void @set(ptr addrspace(1) %in.frame, i64 7)
  call void @clear(ptr addrspace(1) @bytes, i64 64)
  %thread = call ptr @tenure_spawn(ptr @visitor, i64 1)
  %result = call i64 @tenure_join(ptr %thread)
  call void @churn()
  call void @show(ptr @own)
  call void @show(ptr %allocated)
  call void @show(ptr @plain)
  call void @show(ptr getelementptr (i8, ptr @packed, i64 1))
  call void @show(ptr addrspacecast (ptr addrspace(1) @object to ptr))
  call void @show(ptr %local)
  %collections = call i64 @tenure_collections()
  call void @tenure_print(i64 %collections)
  ret i32 0
}
