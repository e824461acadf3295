; Keeps the numbers 1 to 11 in globals of every shape, and prints them after a collection.
%Entry = type { i64, ptr addrspace(1), double }
%union.Cell = type { i64 }
$group = comdat any

@single = internal global ptr addrspace(1) null
@entries = internal global [100 x %Entry] zeroinitializer
@lanes = global <2 x ptr addrspace(1)> zeroinitializer
@packed = global <{ i8, ptr addrspace(1) }> zeroinitializer
@bytes = internal global [16 x i8] zeroinitializer, align 8
@words = internal global [4 x i64] zeroinitializer
@cell = internal global %union.Cell zeroinitializer
@object = internal addrspace(1) global { i64, ptr addrspace(1) } zeroinitializer
@group = linkonce_odr global ptr addrspace(1) null, comdat
@member = internal global ptr addrspace(1) null, comdat($group)
@0 = common global ptr addrspace(1) null
@fixed = constant ptr addrspace(1) @object
@index = global i64 3

define internal void @put(ptr %slot, i64 %n) noinline gc "statepoint-example" {
  %box = call ptr addrspace(1) @box(i64 %n)
  store ptr addrspace(1) %box, ptr %slot, align 1
  ret void
}

define internal ptr addrspace(1) @box(i64 %n) gc "statepoint-example" {
  %box = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8)
  store i64 %n, ptr addrspace(1) %box
  ret ptr addrspace(1) %box
}

define internal void @show(ptr %slot) noinline gc "statepoint-example" {
  %box = load ptr addrspace(1), ptr %slot, align 1
  %n = load i64, ptr addrspace(1) %box
  call void @tenure_print(i64 %n)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %i = load i64, ptr @index
  %entry = getelementptr [100 x %Entry], ptr @entries, i64 0, i64 %i, i32 1
  %word = getelementptr [4 x i64], ptr @words, i64 0, i64 %i
  store i64 123456, ptr @bytes
  store i64 123456, ptr @entries
  call void @tenure_add_root(ptr @single)
  call void @put(ptr @single, i64 1)
  call void @put(ptr %entry, i64 2)
  call void @put(ptr getelementptr (i8, ptr @lanes, i64 8), i64 3)
  call void @put(ptr getelementptr (i8, ptr @packed, i64 1), i64 4)
  call void @put(ptr getelementptr ([16 x i8], ptr @bytes, i64 0, i64 8), i64 5)
  %six = call ptr addrspace(1) @box(i64 6)
  store ptr addrspace(1) %six, ptr %word
  %seven = call ptr addrspace(1) @box(i64 7)
  %old = atomicrmw xchg ptr @cell, ptr addrspace(1) %seven seq_cst
  %eight = call ptr addrspace(1) @box(i64 8)
  store ptr addrspace(1) %eight, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @object, i64 8)
  call void @put(ptr @group, i64 9)
  call void @put(ptr @member, i64 10)
  call void @put(ptr @0, i64 11)
  call void @tenure_collect()
  call void @show(ptr @single)
  call void @show(ptr %entry)
  call void @show(ptr getelementptr (i8, ptr @lanes, i64 8))
  call void @show(ptr getelementptr (i8, ptr @packed, i64 1))
  call void @show(ptr getelementptr (i8, ptr @bytes, i64 8))
  call void @show(ptr %word)
  call void @show(ptr @cell)
  call void @show(ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(1) @object to ptr), i64 8))
  call void @show(ptr @group)
  call void @show(ptr @member)
  call void @show(ptr @0)
  ret i32 0
}

declare ptr addrspace(1) @tenure_alloc(i64, i64)
declare void @tenure_collect()
declare void @tenure_print(i64) "gc-leaf-function"
declare void @tenure_add_root(ptr) "gc-leaf-function"
