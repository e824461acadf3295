; Calls with live references, and almost no allocation: evaluates an expression tree as many times
; as the argument says. A node is { left, right, method }. Methods are called indirectly, so none
; can be proved a leaf.
target datalayout = "ni:1"

declare ptr addrspace(1) @tenure_alloc(i64, i64)
declare void @tenure_print(i64)
declare i64 @tenure_collections()
declare i64 @atol(ptr) "gc-leaf-function"

define internal i64 @evaluate(ptr addrspace(1) %parent, i64 %side, ptr addrspace(1) %scope) alwaysinline nounwind gc "mmtk" {
  %node.at = getelementptr ptr addrspace(1), ptr addrspace(1) %parent, i64 %side
  %node = load ptr addrspace(1), ptr addrspace(1) %node.at
  %method.at = getelementptr i8, ptr addrspace(1) %node, i64 16
  %method = load ptr, ptr addrspace(1) %method.at
  %value = call i64 %method(ptr addrspace(1) %node, ptr addrspace(1) %scope)
  ret i64 %value
}

define internal i64 @variable(ptr addrspace(1) %node, ptr addrspace(1) %scope) nounwind gc "mmtk" {
  %value = load i64, ptr addrspace(1) %scope
  ret i64 %value
}

define internal i64 @sum(ptr addrspace(1) %node, ptr addrspace(1) %scope) nounwind gc "mmtk" {
  %left = call i64 @evaluate(ptr addrspace(1) %node, i64 0, ptr addrspace(1) %scope)
  %right = call i64 @evaluate(ptr addrspace(1) %node, i64 1, ptr addrspace(1) %scope)
  %both = add i64 %left, %right
  %value = add i64 %both, 1
  ret i64 %value
}

define internal i64 @product(ptr addrspace(1) %node, ptr addrspace(1) %scope) nounwind gc "mmtk" {
  %left = call i64 @evaluate(ptr addrspace(1) %node, i64 0, ptr addrspace(1) %scope)
  %right = call i64 @evaluate(ptr addrspace(1) %node, i64 1, ptr addrspace(1) %scope)
  %value = mul i64 %left, %right
  ret i64 %value
}

define internal ptr addrspace(1) @build(i64 %depth) nounwind gc "mmtk" {
entry:
  %node = call ptr addrspace(1) @tenure_alloc(i64 2, i64 8)
  %method.at = getelementptr i8, ptr addrspace(1) %node, i64 16
  %bottom = icmp eq i64 %depth, 0
  br i1 %bottom, label %leaf, label %branch
leaf:
  store ptr @variable, ptr addrspace(1) %method.at
  ret ptr addrspace(1) %node
branch:
  %odd = trunc i64 %depth to i1
  %method = select i1 %odd, ptr @sum, ptr @product
  store ptr %method, ptr addrspace(1) %method.at
  %below = sub i64 %depth, 1
  %left = call ptr addrspace(1) @build(i64 %below)
  store ptr addrspace(1) %left, ptr addrspace(1) %node
  %right = call ptr addrspace(1) @build(i64 %below)
  %right.at = getelementptr i8, ptr addrspace(1) %node, i64 8
  store ptr addrspace(1) %right, ptr addrspace(1) %right.at
  ret ptr addrspace(1) %node
}

define i32 @main(i32 %argc, ptr %argv) nounwind gc "mmtk" {
entry:
  %text.at = getelementptr ptr, ptr %argv, i64 1
  %text = load ptr, ptr %text.at
  %rounds = call i64 @atol(ptr %text)
  %tree = call ptr addrspace(1) @build(i64 7)
  %scope = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8)
  br label %loop
loop:
  %left = phi i64 [ %rounds, %entry ], [ %left.next, %loop ]
  %total = phi i64 [ 0, %entry ], [ %total.next, %loop ]
  store i64 %left, ptr addrspace(1) %scope
  %value = call i64 @evaluate(ptr addrspace(1) %tree, i64 0, ptr addrspace(1) %scope)
  %total.next = add i64 %total, %value
  %left.next = sub i64 %left, 1
  %more = icmp ne i64 %left.next, 0
  br i1 %more, label %loop, label %done
done:
  call void @tenure_print(i64 %total.next)
  %collections = call i64 @tenure_collections()
  call void @tenure_print(i64 %collections)
  ret i32 0
}
