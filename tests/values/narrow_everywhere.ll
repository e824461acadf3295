; Narrow references in a global, a frame, an aggregate, a vector, a phi and an exchange, and as addresses.
; gc: low
%Pair = type { ptr addrspace(9), ptr addrspace(9) }

@table = internal global [3 x ptr addrspace(9)] [ptr addrspace(9) null, ptr addrspace(9) addrspacecast (ptr addrspace(1) null to ptr addrspace(9)), ptr addrspace(9) null]

declare ptr addrspace(1) @tenure_alloc(i64, i64)
declare void @tenure_collect()
declare void @tenure_print(i64)
declare void @llvm.memcpy.p0.p9.i64(ptr, ptr addrspace(9), i64, i1)

define nonnull ptr addrspace(9) @node(i32 %n, ptr addrspace(9) %next) noinline gc "low" {
  %wide = call ptr addrspace(1) @tenure_alloc(i64 2, i64 4)
  %node = addrspacecast ptr addrspace(1) %wide to ptr addrspace(9)
  %key = getelementptr %Pair, ptr addrspace(9) %node, i32 1
  call void @tenure_collect()
  store ptr addrspace(9) %next, ptr addrspace(9) %node
  store i32 %n, ptr addrspace(9) %key
  ret ptr addrspace(9) %node
}

define void @show(ptr addrspace(9) noundef %list) noinline gc "low" {
entry:
  br label %loop
loop:
  %node = phi ptr addrspace(9) [ %list, %entry ], [ %next, %step ]
  %sum = phi i64 [ 0, %entry ], [ %more, %step ]
  %end = icmp eq ptr addrspace(9) %node, null
  br i1 %end, label %done, label %step
step:
  %next = load ptr addrspace(9), ptr addrspace(9) %node
  call void @tenure_collect()
  %key = getelementptr i8, ptr addrspace(9) %node, i32 8
  %n = load i32, ptr addrspace(9) %key
  %digit = zext i32 %n to i64
  %shifted = mul i64 %sum, 10
  %more = add i64 %shifted, %digit
  br label %loop
done:
  call void @tenure_print(i64 %sum)
  ret void
}

define %Pair @swapped(%Pair %pair) noinline gc "low" {
  call void @tenure_collect()
  %a = extractvalue %Pair %pair, 0
  %b = extractvalue %Pair %pair, 1
  %half = insertvalue %Pair poison, ptr addrspace(9) %b, 0
  %whole = insertvalue %Pair %half, ptr addrspace(9) %a, 1
  ret %Pair %whole
}

define void @show_both(ptr %pair) noinline gc "low" {
  %both = load <2 x ptr addrspace(9)>, ptr %pair, align 4
  call void @tenure_collect()
  %a = extractelement <2 x ptr addrspace(9)> %both, i32 0
  call void @show(ptr addrspace(9) %a)
  %b = extractelement <2 x ptr addrspace(9)> %both, i32 1
  call void @show(ptr addrspace(9) %b)
  ret void
}

define i32 @main() gc "low" {
  %local = alloca %Pair
  %one = call ptr addrspace(9) @node(i32 1, ptr addrspace(9) null)
  %two = call ptr addrspace(9) @node(i32 2, ptr addrspace(9) %one)
  %three = call ptr addrspace(9) @node(i32 3, ptr addrspace(9) %two)
  %last = getelementptr ptr addrspace(9), ptr @table, i64 2
  store volatile ptr addrspace(9) %three, ptr %last

  %half = insertvalue %Pair poison, ptr addrspace(9) %one, 0
  %pair = insertvalue %Pair %half, ptr addrspace(9) %two, 1
  %other = call %Pair @swapped(%Pair %pair)
  store %Pair %other, ptr %local
  call void @tenure_collect()
  call void @show_both(ptr %local)

  %outcome = cmpxchg ptr addrspace(9) %three, ptr addrspace(9) %two, ptr addrspace(9) %one seq_cst seq_cst
  %old = extractvalue { ptr addrspace(9), i1 } %outcome, 0
  call void @tenure_collect()
  %kept = load volatile ptr addrspace(9), ptr %last
  call void @show(ptr addrspace(9) %kept)
  call void @show(ptr addrspace(9) %old)

  call void @llvm.memcpy.p0.p9.i64(ptr %local, ptr addrspace(9) %three, i64 8, i1 false)
  call void @tenure_collect()
  call void @show_both(ptr %local)
  ret i32 0
}
