; The binary-trees benchmark: short-lived trees of every depth up to the argument, beside one that lives.
target datalayout = "ni:1"

declare ptr addrspace(1) @tenure_alloc(i64, i64)
declare void @tenure_print(i64)
declare i64 @tenure_collections()
declare i64 @atol(ptr) "gc-leaf-function"

define internal ptr addrspace(1) @build(i64 %depth) nounwind gc "mmtk" {
entry:
  %bottom = icmp eq i64 %depth, 0
  br i1 %bottom, label %leaf, label %branch
leaf:
  %empty = call ptr addrspace(1) @tenure_alloc(i64 2, i64 0)
  ret ptr addrspace(1) %empty
branch:
  %below = sub i64 %depth, 1
  %left = call ptr addrspace(1) @build(i64 %below)
  %right = call ptr addrspace(1) @build(i64 %below)
  %node = call ptr addrspace(1) @tenure_alloc(i64 2, i64 0)
  %right.at = getelementptr i8, ptr addrspace(1) %node, i64 8
  store ptr addrspace(1) %left, ptr addrspace(1) %node
  store ptr addrspace(1) %right, ptr addrspace(1) %right.at
  ret ptr addrspace(1) %node
}

define internal i64 @count(ptr addrspace(1) %node) nounwind gc "mmtk" {
entry:
  %left = load ptr addrspace(1), ptr addrspace(1) %node
  %bottom = icmp eq ptr addrspace(1) %left, null
  br i1 %bottom, label %leaf, label %branch
leaf:
  ret i64 1
branch:
  %in.left = call i64 @count(ptr addrspace(1) %left)
  %right.at = getelementptr i8, ptr addrspace(1) %node, i64 8
  %right = load ptr addrspace(1), ptr addrspace(1) %right.at
  %in.right = call i64 @count(ptr addrspace(1) %right)
  %below = add i64 %in.left, %in.right
  %all = add i64 %below, 1
  ret i64 %all
}

define internal void @churn(i64 %trees, i64 %depth) noinline nounwind gc "mmtk" {
entry:
  br label %loop
loop:
  %left = phi i64 [ %trees, %entry ], [ %left.next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %sum.next, %loop ]
  %tree = call ptr addrspace(1) @build(i64 %depth)
  %nodes = call i64 @count(ptr addrspace(1) %tree)
  %sum.next = add i64 %sum, %nodes
  %left.next = sub i64 %left, 1
  %more = icmp ne i64 %left.next, 0
  br i1 %more, label %loop, label %done
done:
  call void @tenure_print(i64 %sum.next)
  ret void
}

define i32 @main(i32 %argc, ptr %argv) nounwind gc "mmtk" {
entry:
  %text.at = getelementptr ptr, ptr %argv, i64 1
  %text = load ptr, ptr %text.at
  %deepest = call i64 @atol(ptr %text)
  %stretch = add i64 %deepest, 1
  call void @churn(i64 1, i64 %stretch)
  %kept = call ptr addrspace(1) @build(i64 %deepest)
  br label %loop
loop:
  %depth = phi i64 [ 4, %entry ], [ %depth.next, %loop ]
  %rest = sub i64 %deepest, %depth
  %trees = shl i64 16, %rest
  call void @churn(i64 %trees, i64 %depth)
  %depth.next = add i64 %depth, 2
  %more = icmp sle i64 %depth.next, %deepest
  br i1 %more, label %loop, label %done
done:
  %nodes = call i64 @count(ptr addrspace(1) %kept)
  call void @tenure_print(i64 %nodes)
  %collections = call i64 @tenure_collections()
  call void @tenure_print(i64 %collections)
  ret i32 0
}
