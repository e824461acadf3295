; Stores into old objects. A table has 65,536 cells, and each holds a boxed number. As many times as
; the argument says, two random cells trade boxes, and one then gets a new box with the next number.
target datalayout = "ni:1"

declare ptr addrspace(1) @tenure_alloc(i64, i64)
declare void @tenure_print(i64)
declare i64 @tenure_collections()
declare i64 @atol(ptr) "gc-leaf-function"

define internal ptr addrspace(1) @box(i64 %n) alwaysinline nounwind gc "mmtk" {
  %box = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8)
  store i64 %n, ptr addrspace(1) %box
  ret ptr addrspace(1) %box
}

define internal ptr addrspace(1) @cell(ptr addrspace(1) %table, i64 %key) alwaysinline nounwind gc "mmtk" {
  %index = and i64 %key, 65535
  %cell.at = getelementptr ptr addrspace(1), ptr addrspace(1) %table, i64 %index
  %cell = load ptr addrspace(1), ptr addrspace(1) %cell.at
  ret ptr addrspace(1) %cell
}

define internal ptr addrspace(1) @make_table() noinline nounwind gc "mmtk" {
entry:
  %table = call ptr addrspace(1) @tenure_alloc(i64 65536, i64 0)
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %index.next, %loop ]
  %box = call ptr addrspace(1) @box(i64 %index)
  %cell = call ptr addrspace(1) @tenure_alloc(i64 1, i64 0)
  store ptr addrspace(1) %box, ptr addrspace(1) %cell
  %cell.at = getelementptr ptr addrspace(1), ptr addrspace(1) %table, i64 %index
  store ptr addrspace(1) %cell, ptr addrspace(1) %cell.at
  %index.next = add i64 %index, 1
  %more = icmp ult i64 %index.next, 65536
  br i1 %more, label %loop, label %done
done:
  ret ptr addrspace(1) %table
}

define internal void @mutate(ptr addrspace(1) %table, i64 %steps) noinline nounwind gc "mmtk" {
entry:
  br label %loop
loop:
  %left = phi i64 [ %steps, %entry ], [ %left.next, %loop ]
  %seed = phi i64 [ 1, %entry ], [ %random, %loop ]
  %scaled = mul i64 %seed, 6364136223846793005
  %random = add i64 %scaled, 1442695040888963407
  %i = lshr i64 %random, 48
  %j = lshr i64 %random, 32
  %first = call ptr addrspace(1) @cell(ptr addrspace(1) %table, i64 %i)
  %second = call ptr addrspace(1) @cell(ptr addrspace(1) %table, i64 %j)
  %a = load ptr addrspace(1), ptr addrspace(1) %first
  %b = load ptr addrspace(1), ptr addrspace(1) %second
  store ptr addrspace(1) %b, ptr addrspace(1) %first
  %n = load i64, ptr addrspace(1) %a
  %n.next = add i64 %n, 1
  %fresh = call ptr addrspace(1) @box(i64 %n.next)
  store ptr addrspace(1) %fresh, ptr addrspace(1) %second
  %left.next = sub i64 %left, 1
  %more = icmp ne i64 %left.next, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Prints 2147450880 plus the argument.
define i32 @main(i32 %argc, ptr %argv) nounwind gc "mmtk" {
entry:
  %text.at = getelementptr ptr, ptr %argv, i64 1
  %text = load ptr, ptr %text.at
  %steps = call i64 @atol(ptr %text)
  %table = call ptr addrspace(1) @make_table()
  call void @mutate(ptr addrspace(1) %table, i64 %steps)
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %index.next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %sum.next, %loop ]
  %cell = call ptr addrspace(1) @cell(ptr addrspace(1) %table, i64 %index)
  %box = load ptr addrspace(1), ptr addrspace(1) %cell
  %n = load i64, ptr addrspace(1) %box
  %sum.next = add i64 %sum, %n
  %index.next = add i64 %index, 1
  %more = icmp ult i64 %index.next, 65536
  br i1 %more, label %loop, label %done
done:
  call void @tenure_print(i64 %sum.next)
  %collections = call i64 @tenure_collections()
  call void @tenure_print(i64 %collections)
  ret i32 0
}
