; Each function gets an object with references to 1 and 2, both stale, and prints what it finds.
@coloured_heals = external global i64
@format = private constant [5 x i8] c"%ld \00"
@kept = global ptr addrspace(1) null

declare ptr addrspace(1) @coloured_alloc(i64, i64)
declare void @coloured_flip()
declare i32 @printf(ptr, ...) "gc-leaf-function"
declare void @llvm.memcpy.p0.p1.i64(ptr, ptr addrspace(1), i64, i1)
declare void @llvm.memcpy.p1.p0.i64(ptr addrspace(1), ptr, i64, i1)
declare void @llvm.memmove.p0.p1.i64(ptr, ptr addrspace(1), i64, i1)
declare void @llvm.memmove.p1.p0.i64(ptr addrspace(1), ptr, i64, i1)
declare void @llvm.memmove.p1.p1.i64(ptr addrspace(1), ptr addrspace(1), i64, i1)

define void @print(i64 %number) {
  call i32 (ptr, ...) @printf(ptr @format, i64 %number)
  ret void
}

define ptr addrspace(1) @box(i64 %number) gc "coloured" {
  %box = call ptr addrspace(1) @coloured_alloc(i64 0, i64 8)
  store i64 %number, ptr addrspace(1) %box
  ret ptr addrspace(1) %box
}

define void @show(ptr addrspace(1) %box) gc "coloured" {
  %number = load i64, ptr addrspace(1) %box
  call void @print(i64 %number)
  ret void
}

define void @show_later(ptr addrspace(1) %pair) gc "coloured" {
  call void @coloured_flip()
  %second = getelementptr ptr addrspace(1), ptr addrspace(1) %pair, i64 1
  %a = load ptr addrspace(1), ptr addrspace(1) %pair
  %b = load ptr addrspace(1), ptr addrspace(1) %second
  call void @coloured_flip()
  call void @show(ptr addrspace(1) %a)
  call void @show(ptr addrspace(1) %b)
  ret void
}

; Only the first load of a slot takes the slow path.
define void @loads(ptr addrspace(1) %pair) gc "coloured" {
  store i64 0, ptr @coloured_heals
  %first = load ptr addrspace(1), ptr addrspace(1) %pair
  %again = load atomic ptr addrspace(1), ptr addrspace(1) %pair acquire, align 8
  %heals = load i64, ptr @coloured_heals
  call void @print(i64 %heals)
  store ptr addrspace(1) %again, ptr @kept
  call void @coloured_flip()
  call void @coloured_flip()
  %kept = load ptr addrspace(1), ptr @kept
  call void @show(ptr addrspace(1) %kept)
  call void @show_later(ptr addrspace(1) %pair)
  ret void
}

define void @exchanges(ptr addrspace(1) %pair) gc "coloured" {
  %new = call ptr addrspace(1) @box(i64 3)
  %old = atomicrmw xchg ptr addrspace(1) %pair, ptr addrspace(1) %new seq_cst
  call void @show_later(ptr addrspace(1) %pair)
  call void @show(ptr addrspace(1) %old)
  ret void
}

define i1 @swap(ptr addrspace(1) %pair, ptr addrspace(1) %expected, ptr addrspace(1) %new) gc "coloured" {
  call void @coloured_flip()
  %outcome = cmpxchg ptr addrspace(1) %pair, ptr addrspace(1) %expected, ptr addrspace(1) %new seq_cst seq_cst
  call void @coloured_flip()
  %found = extractvalue { ptr addrspace(1), i1 } %outcome, 0
  %stored = extractvalue { ptr addrspace(1), i1 } %outcome, 1
  %flag = zext i1 %stored to i64
  call void @print(i64 %flag)
  call void @show(ptr addrspace(1) %found)
  ret i1 %stored
}

; It fails, then succeeds, then replaces a null.
define void @compares(ptr addrspace(1) %pair) gc "coloured" {
  %one = load ptr addrspace(1), ptr addrspace(1) %pair
  %new = call ptr addrspace(1) @box(i64 3)
  call i1 @swap(ptr addrspace(1) %pair, ptr addrspace(1) %new, ptr addrspace(1) %new)
  call i1 @swap(ptr addrspace(1) %pair, ptr addrspace(1) %one, ptr addrspace(1) null)
  cmpxchg ptr addrspace(1) %pair, ptr addrspace(1) null, ptr addrspace(1) %new seq_cst seq_cst
  call void @show_later(ptr addrspace(1) %pair)
  ret void
}

define void @aggregates(ptr addrspace(1) %pair) gc "coloured" {
  %both = load { ptr addrspace(1), ptr addrspace(1) }, ptr addrspace(1) %pair
  call void @coloured_flip()
  %b = extractvalue { ptr addrspace(1), ptr addrspace(1) } %both, 1
  %twice = insertvalue { ptr addrspace(1), ptr addrspace(1) } %both, ptr addrspace(1) %b, 0
  store { ptr addrspace(1), ptr addrspace(1) } %twice, ptr addrspace(1) %pair
  call void @show_later(ptr addrspace(1) %pair)
  ret void
}

define void @vectors(ptr addrspace(1) %pair) gc "coloured" {
  %both = load <2 x ptr addrspace(1)>, ptr addrspace(1) %pair, align 8
  call void @coloured_flip()
  %turned = shufflevector <2 x ptr addrspace(1)> %both, <2 x ptr addrspace(1)> poison, <2 x i32> <i32 1, i32 0>
  store <2 x ptr addrspace(1)> %turned, ptr addrspace(1) %pair, align 8
  call void @show_later(ptr addrspace(1) %pair)
  ret void
}

; tenure turns these into loads and stores.
define void @copies(ptr addrspace(1) %pair) gc "coloured" {
  %local = alloca [2 x ptr addrspace(1)]
  call void @llvm.memcpy.p0.p1.i64(ptr %local, ptr addrspace(1) %pair, i64 16, i1 false)
  call void @coloured_flip()
  %other = call ptr addrspace(1) @coloured_alloc(i64 2, i64 0)
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %other, ptr %local, i64 16, i1 false)
  call void @show_later(ptr addrspace(1) %other)
  ret void
}

; These reach the plugin whole.
define void @moves(ptr addrspace(1) %pair) gc "coloured" {
  %local = alloca [2 x ptr addrspace(1)]
  call void @llvm.memmove.p0.p1.i64(ptr %local, ptr addrspace(1) %pair, i64 16, i1 false)
  %a = load ptr addrspace(1), ptr %local
  call void @show(ptr addrspace(1) %a)
  call void @coloured_flip()
  %other = call ptr addrspace(1) @coloured_alloc(i64 2, i64 0)
  call void @llvm.memmove.p1.p0.i64(ptr addrspace(1) %other, ptr %local, i64 16, i1 false)
  call void @coloured_flip()
  call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) %pair, ptr addrspace(1) %other, i64 16, i1 false)
  %b = load ptr addrspace(1), ptr addrspace(1) %pair
  call void @show(ptr addrspace(1) %b)
  call void @show_later(ptr addrspace(1) %pair)
  ret void
}

define void @try(ptr %case) gc "coloured" {
  %pair = call ptr addrspace(1) @coloured_alloc(i64 2, i64 0)
  %second = getelementptr ptr addrspace(1), ptr addrspace(1) %pair, i64 1
  %one = call ptr addrspace(1) @box(i64 1)
  %two = call ptr addrspace(1) @box(i64 2)
  store ptr addrspace(1) %one, ptr addrspace(1) %pair
  store ptr addrspace(1) %two, ptr addrspace(1) %second
  call void @coloured_flip()
  call void %case(ptr addrspace(1) %pair)
  call i32 @putchar(i32 10)
  ret void
}

declare i32 @putchar(i32) "gc-leaf-function"

define i32 @main() gc "coloured" {
  call void @try(ptr @loads)
  call void @try(ptr @exchanges)
  call void @try(ptr @compares)
  call void @try(ptr @aggregates)
  call void @try(ptr @vectors)
  call void @try(ptr @copies)
  call void @try(ptr @moves)
  ret i32 0
}
