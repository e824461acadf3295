; Unusual objects and references, reached from a global root, and a bulk copy into an old object.
target datalayout = "ni:1"

declare ptr addrspace(1) @tenure_alloc(i64, i64)
declare void @tenure_collect()
declare void @tenure_print(i64)
declare void @tenure_add_root(ptr)
declare i64 @tenure_collections()
declare i64 @tenure_live_objects()
declare void @llvm.memcpy.p1.p1.i64(ptr addrspace(1), ptr addrspace(1), i64, i1)

; { empty object, large object, tagged integer, small number, copied box, unused }
@root = internal global ptr addrspace(1) null

define internal void @set(i64 %index, ptr addrspace(1) %value) noinline nounwind gc "mmtk" {
  %record = load ptr addrspace(1), ptr @root
  %field = getelementptr ptr addrspace(1), ptr addrspace(1) %record, i64 %index
  store ptr addrspace(1) %value, ptr addrspace(1) %field
  ret void
}

define internal void @show(i64 %index, i64 %offset) noinline nounwind gc "mmtk" {
  %record = load ptr addrspace(1), ptr @root
  %field = getelementptr ptr addrspace(1), ptr addrspace(1) %record, i64 %index
  %object = load ptr addrspace(1), ptr addrspace(1) %field
  %n.at = getelementptr i8, ptr addrspace(1) %object, i64 %offset
  %n = load i64, ptr addrspace(1) %n.at
  call void @tenure_print(i64 %n)
  ret void
}

define internal void @copy_in(i64 %bytes) noinline nounwind gc "mmtk" {
  %box = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8)
  store i64 2, ptr addrspace(1) %box
  %source = call ptr addrspace(1) @tenure_alloc(i64 2, i64 0)
  store ptr addrspace(1) %box, ptr addrspace(1) %source
  %record = load ptr addrspace(1), ptr @root
  %field = getelementptr ptr addrspace(1), ptr addrspace(1) %record, i64 4
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %field, ptr addrspace(1) %source, i64 %bytes, i1 false)
  ret void
}

; Allocates until two more collections have run, which a generational plan makes minor ones.
define internal void @churn() noinline nounwind gc "mmtk" {
entry:
  %before = call i64 @tenure_collections()
  %goal = add i64 %before, 2
  br label %loop
loop:
  call ptr addrspace(1) @tenure_alloc(i64 0, i64 1000)
  %now = call i64 @tenure_collections()
  %more = icmp ult i64 %now, %goal
  br i1 %more, label %loop, label %done
done:
  ret void
}

define internal void @fill() noinline nounwind gc "mmtk" {
  %record = call ptr addrspace(1) @tenure_alloc(i64 6, i64 0)
  store ptr addrspace(1) %record, ptr @root
  %empty = call ptr addrspace(1) @tenure_alloc(i64 0, i64 0)
  call void @set(i64 0, ptr addrspace(1) %empty)
  %large = call ptr addrspace(1) @tenure_alloc(i64 0, i64 1000003)
  %last = getelementptr i8, ptr addrspace(1) %large, i64 999992
  store i64 1, ptr addrspace(1) %last
  call void @set(i64 1, ptr addrspace(1) %large)
  call void @set(i64 2, ptr addrspace(1) inttoptr (i64 u0x20000000401 to ptr addrspace(1)))
  call void @set(i64 3, ptr addrspace(1) inttoptr (i64 8 to ptr addrspace(1)))
  ret void
}

define i32 @main(i32 %argc) nounwind gc "mmtk" {
  call void @tenure_add_root(ptr @root)
  call void @fill()
  call void @tenure_collect()
  %one = zext i32 %argc to i64
  %bytes = shl i64 %one, 4
  call void @copy_in(i64 %bytes)
  call void @churn()
  call void @tenure_collect()
  call void @show(i64 1, i64 999992)
  call void @show(i64 4, i64 0)
  %live = call i64 @tenure_live_objects()
  call void @tenure_print(i64 %live)
  %collections = call i64 @tenure_collections()
  call void @tenure_print(i64 %collections)
  ret i32 0
}
