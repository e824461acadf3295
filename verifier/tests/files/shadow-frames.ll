; Frames that a function links into the root chain.

@llvm_gc_root_chain = external global ptr
@one = constant { i32, i32 } { i32 1, i32 0 }
@described = constant { i32, i32, [1 x ptr] } { i32 1, i32 1, [1 x ptr] [ptr @first_word] }
@first_word = constant [4 x i64] [i64 2119041025, i64 0, i64 1, i64 8]

define ptr addrspace(1) @map_counts_one_of_two(ptr addrspace(1) %p, i1 %c) "tenure-format"="1" "tenure-strategy"="shadow" gc "shadow-stack" {
entry:
  %frame = alloca { ptr, ptr, [2 x ptr addrspace(1)] }
  %map = getelementptr i8, ptr %frame, i64 8
  %first = getelementptr i8, ptr %frame, i64 16
  %second = getelementptr i8, ptr %frame, i64 24
  %caller = load ptr, ptr @llvm_gc_root_chain
  store ptr %caller, ptr %frame
  store ptr @one, ptr %map
  store ptr addrspace(1) %p, ptr %first
  store ptr addrspace(1) %p, ptr %second
  store ptr %frame, ptr @llvm_gc_root_chain
  call void @collect()
  %a = load ptr addrspace(1), ptr %first
  br i1 %c, label %early, label %late
early:
  ret ptr addrspace(1) %a ; error: invalid-roots
late:
  %b = load ptr addrspace(1), ptr %second ; error: unreported-slot
  store ptr %caller, ptr @llvm_gc_root_chain
  ret ptr addrspace(1) %b
}

; As inlining leaves them: the outer frame is linked only through the inner one.
define ptr addrspace(1) @nested(ptr addrspace(1) %p, i1 %c) "tenure-format"="1" "tenure-strategy"="shadow" gc "shadow-stack" {
entry:
  %outer = alloca { ptr, ptr, ptr addrspace(1) }
  %inner = alloca { ptr, ptr, ptr addrspace(1) }
  %outer.map = getelementptr i8, ptr %outer, i64 8
  %outer.slot = getelementptr i8, ptr %outer, i64 16
  %inner.map = getelementptr i8, ptr %inner, i64 8
  %inner.slot = getelementptr i8, ptr %inner, i64 16
  %caller = load ptr, ptr @llvm_gc_root_chain
  store ptr %caller, ptr %outer
  store ptr @one, ptr %outer.map
  store ptr addrspace(1) %p, ptr %outer.slot
  store ptr %outer, ptr %inner
  store ptr @one, ptr %inner.map
  store ptr addrspace(1) %p, ptr %inner.slot
  store ptr %inner, ptr @llvm_gc_root_chain
  call void @collect()
  %popped = load ptr, ptr %inner
  store ptr %popped, ptr @llvm_gc_root_chain
  call void @collect()
  br i1 %c, label %wrong, label %right
wrong:
  %lost = load ptr addrspace(1), ptr %inner.slot ; error: unreported-slot
  ret ptr addrspace(1) %lost ; error: invalid-roots
right:
  %kept = load ptr addrspace(1), ptr %outer.slot
  %first = load ptr, ptr %outer
  store ptr %first, ptr @llvm_gc_root_chain
  ret ptr addrspace(1) %kept
}

define ptr addrspace(1) @unlinked_too_soon(ptr addrspace(1) %p) "tenure-format"="1" "tenure-strategy"="shadow" gc "shadow-stack" {
  %frame = alloca { ptr, ptr, [1 x ptr addrspace(1)] }
  %map = getelementptr i8, ptr %frame, i64 8
  %first = getelementptr i8, ptr %frame, i64 16
  %caller = load ptr, ptr @llvm_gc_root_chain
  store ptr %caller, ptr %frame
  store ptr @one, ptr %map
  store ptr addrspace(1) %p, ptr %first
  store ptr %frame, ptr @llvm_gc_root_chain
  store ptr %caller, ptr @llvm_gc_root_chain
  call void @collect()
  %a = load ptr addrspace(1), ptr %first ; error: unreported-slot
  ret ptr addrspace(1) %a
}

define ptr addrspace(1) @stack_memory_behind_a_root(ptr addrspace(1) %p) "tenure-format"="1" "tenure-strategy"="shadow" gc "shadow-stack" {
  %memory = alloca [2 x ptr addrspace(1)]
  %frame = alloca { ptr, ptr, [1 x ptr] }
  %map = getelementptr i8, ptr %frame, i64 8
  %root = getelementptr i8, ptr %frame, i64 16
  %second = getelementptr i8, ptr %memory, i64 8
  %caller = load ptr, ptr @llvm_gc_root_chain
  store ptr %caller, ptr %frame
  store ptr @described, ptr %map
  store ptr %memory, ptr %root
  store ptr addrspace(1) %p, ptr %memory
  store ptr addrspace(1) %p, ptr %second
  store ptr %frame, ptr @llvm_gc_root_chain
  call void @collect()
  %a = load ptr addrspace(1), ptr %memory
  %b = load ptr addrspace(1), ptr %second ; error: unreported-slot
  store ptr addrspace(1) %a, ptr addrspace(1) %b
  store ptr %caller, ptr @llvm_gc_root_chain
  ret ptr addrspace(1) %a
}

declare void @collect()

define void @unlinked_where_it_was_not_linked(ptr addrspace(1) %p, i1 %c) "tenure-format"="1" "tenure-strategy"="shadow" gc "shadow-stack" {
entry:
  %frame = alloca { ptr, ptr, [1 x ptr addrspace(1)] }
  %map = getelementptr i8, ptr %frame, i64 8
  %first = getelementptr i8, ptr %frame, i64 16
  br i1 %c, label %link, label %done
link:
  %caller = load ptr, ptr @llvm_gc_root_chain
  store ptr %caller, ptr %frame
  store ptr @one, ptr %map
  store ptr addrspace(1) %p, ptr %first
  store ptr %frame, ptr @llvm_gc_root_chain
  call void @collect()
  br label %done
done:
  %older = load ptr, ptr %frame ; error: invalid-roots
  store ptr %older, ptr @llvm_gc_root_chain
  ret void
}

define void @one_link_lacks_its_map(ptr addrspace(1) %p, i1 %c) "tenure-format"="1" "tenure-strategy"="shadow" gc "shadow-stack" {
entry:
  %frame = alloca { ptr, ptr, [1 x ptr addrspace(1)] }
  %map = getelementptr i8, ptr %frame, i64 8
  %first = getelementptr i8, ptr %frame, i64 16
  %caller = load ptr, ptr @llvm_gc_root_chain
  store ptr %caller, ptr %frame
  store ptr addrspace(1) %p, ptr %first
  br i1 %c, label %right, label %wrong
right:
  store ptr @one, ptr %map
  store ptr %frame, ptr @llvm_gc_root_chain
  br label %done
wrong:
  store ptr %frame, ptr @llvm_gc_root_chain
  br label %done
done:
  call void @collect() ; error: invalid-roots
  store ptr %caller, ptr @llvm_gc_root_chain
  ret void
}
