; References in every kind of frame. Each function keeps a box across a collection and prints it.
declare ptr addrspace(1) @tenure_alloc(i64, i64)
declare void @tenure_collect()
declare void @tenure_print(i64) "gc-leaf-function"
declare void @qsort(ptr, i64, i64, ptr)

define internal ptr addrspace(1) @box(i64 %n) noinline uwtable gc "statepoint-example" {
  %box = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8)
  store i64 %n, ptr addrspace(1) %box
  ret ptr addrspace(1) %box
}

define internal void @show(ptr addrspace(1) %box) noinline "gc-leaf-function" {
  %n = load i64, ptr addrspace(1) %box
  call void @tenure_print(i64 %n)
  ret void
}

define void @derived(i64 %index) uwtable gc "statepoint-example" {
entry:
  %array = call ptr addrspace(1) @tenure_alloc(i64 0, i64 64)
  %field = getelementptr i64, ptr addrspace(1) %array, i64 %index
  store i64 1, ptr addrspace(1) %field
  br label %loop
loop:
  ; A phi cannot be computed again from its base, so it gets a pair of its own.
  %cursor = phi ptr addrspace(1) [ %array, %entry ], [ %next, %loop ]
  call void @tenure_collect()
  %n = load i64, ptr addrspace(1) %cursor
  %next = getelementptr i64, ptr addrspace(1) %cursor, i64 1
  %empty = icmp eq i64 %n, 0
  br i1 %empty, label %loop, label %done
done:
  call void @show(ptr addrspace(1) %cursor)
  ret void
}

define void @vector() uwtable gc "statepoint-example" {
  %a = call ptr addrspace(1) @box(i64 2)
  %b = call ptr addrspace(1) @box(i64 3)
  %half = insertelement <2 x ptr addrspace(1)> zeroinitializer, ptr addrspace(1) %a, i32 0
  %both = insertelement <2 x ptr addrspace(1)> %half, ptr addrspace(1) %b, i32 1
  %outside = getelementptr i8, <2 x ptr addrspace(1)> %both, <2 x i64> <i64 4096, i64 -512>
  call void @tenure_collect()
  %back = getelementptr i8, <2 x ptr addrspace(1)> %outside, <2 x i64> <i64 -4096, i64 512>
  %first = extractelement <2 x ptr addrspace(1)> %back, i32 0
  %second = extractelement <2 x ptr addrspace(1)> %back, i32 1
  call void @show(ptr addrspace(1) %first)
  call void @show(ptr addrspace(1) %second)
  ret void
}

define void @many_arguments(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, i64 %h,
                            i64 %i, i64 %j, i64 %k) noinline uwtable gc "statepoint-example" {
  %box = call ptr addrspace(1) @box(i64 %k)
  call void @tenure_collect()
  call void @show(ptr addrspace(1) %box)
  ret void
}

; On x86-64 the recorded frame size leaves out the pushed arguments.
define void @pushes() optsize uwtable gc "statepoint-example" {
  %box = call ptr addrspace(1) @box(i64 5)
  call void @many_arguments(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 1, i64 2, i64 4)
  call void @show(ptr addrspace(1) %box)
  ret void
}

define void @dynamic(i64 %size) uwtable gc "statepoint-example" {
  %box = call ptr addrspace(1) @box(i64 6)
  %buffer = alloca i8, i64 %size
  store volatile i8 0, ptr %buffer
  call void @pushes()
  call void @show(ptr addrspace(1) %box)
  ret void
}

define void @realigned() uwtable gc "statepoint-example" {
  %aligned = alloca i8, align 256
  store volatile i8 0, ptr %aligned
  %box = call ptr addrspace(1) @box(i64 7)
  call void @dynamic(i64 1000)
  call void @show(ptr addrspace(1) %box)
  ret void
}

; Its slots are addressed through a base pointer, which callees save.
define void @dynamic_and_realigned(i64 %size) uwtable gc "statepoint-example" {
  %aligned = alloca i8, align 128
  %buffer = alloca i8, i64 %size
  store volatile ptr %buffer, ptr %buffer
  store volatile i8 0, ptr %aligned
  %box = call ptr addrspace(1) @box(i64 8)
  call void @realigned()
  call void @show(ptr addrspace(1) %box)
  ret void
}

define internal i32 @compare(ptr %left, ptr %right) uwtable gc "statepoint-example" {
  call void @dynamic_and_realigned(i64 300)
  ret i32 0
}

define i32 @main() uwtable gc "statepoint-example" {
  %items = alloca [2 x i64]
  %box = call ptr addrspace(1) @box(i64 9)
  call void @derived(i64 5)
  call void @vector()
  call void @qsort(ptr %items, i64 2, i64 8, ptr @compare) nobuiltin
  call void @show(ptr addrspace(1) %box)
  ret i32 0
}
