; References that travel as plain words, or wait in memory that nobody reports.

%union.value = type { double }
%struct.named = type { i64, [16 x i8] }
@root = global ptr addrspace(1) null
@table = internal global ptr null
@known_table = internal global ptr null

declare void @collect()
declare void @add_roots(ptr) "gc-leaf-function"
declare ptr @malloc(i64) "gc-leaf-function"
declare ptr @memcpy(ptr, ptr, i64) "gc-leaf-function"

define void @through_a_merge(ptr addrspace(1) %from, ptr addrspace(1) %to, ptr addrspace(1) %item, i1 %keeps) gc "strict" {
  store ptr addrspace(1) %item, ptr addrspace(1) %from
  %word = load double, ptr addrspace(1) %from
  %bits = bitcast double %word to i64
  %kept = select i1 %keeps, i64 %bits, i64 0
  call void @collect()
  store i64 %kept, ptr addrspace(1) %to ; error: hidden-reference
  ret void
}

define ptr addrspace(1) @through_a_local(ptr addrspace(1) %from, ptr addrspace(1) %to) gc "strict" {
  %local = alloca i64
  %word = load i64, ptr addrspace(1) %from
  store i64 %word, ptr %local
  call void @collect()
  %again = load i64, ptr %local
  store i64 %again, ptr addrspace(1) %to ; error: hidden-reference
  %field = load ptr addrspace(1), ptr addrspace(1) %to
  ret ptr addrspace(1) %field
}

define ptr addrspace(1) @converted_late(ptr addrspace(1) %from) gc "strict" {
  %word = load i64, ptr addrspace(1) %from
  %own = load i64, ptr @root
  %early = inttoptr i64 %word to ptr addrspace(1)
  call void @collect()
  %late = inttoptr i64 %word to ptr addrspace(1) ; error: hidden-reference
  %also = inttoptr i64 %own to ptr addrspace(1) ; error: hidden-reference
  %shifted = shl i64 %word, 1
  %immediate = inttoptr i64 %shifted to ptr addrspace(1)
  store ptr addrspace(1) %late, ptr addrspace(1) %early
  store ptr addrspace(1) %also, ptr addrspace(1) %early
  ret ptr addrspace(1) %immediate
}

define void @through_a_union(ptr addrspace(1) %from, ptr addrspace(1) %to) gc "strict" {
  %value = alloca %union.value
  %named = alloca %struct.named
  call void @llvm.memcpy.p0.p1.i64(ptr %value, ptr addrspace(1) %from, i64 8, i1 false)
  call void @llvm.memcpy.p0.p1.i64(ptr %named, ptr addrspace(1) %from, i64 24, i1 false)
  call void @collect()
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %to, ptr %value, i64 8, i1 false) ; error: untyped-copy
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %to, ptr %named, i64 24, i1 false)
  ret void
}

%struct.long = type { [1000 x double], %union.value }

define void @through_a_distant_union(ptr addrspace(1) %from, ptr addrspace(1) %to) gc "strict" {
  %long = alloca %struct.long
  call void @llvm.memcpy.p0.p1.i64(ptr %long, ptr addrspace(1) %from, i64 8008, i1 false)
  call void @collect()
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %to, ptr %long, i64 8008, i1 false) ; error: untyped-copy
  ret void
}

define void @short_of_that_union(ptr addrspace(1) %from, ptr addrspace(1) %to) gc "strict" {
  %long = alloca %struct.long
  call void @llvm.memcpy.p0.p1.i64(ptr %long, ptr addrspace(1) %from, i64 8000, i1 false)
  call void @collect()
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %to, ptr %long, i64 8000, i1 false)
  ret void
}

define void @through_raw_addresses(ptr addrspace(1) %from, ptr addrspace(1) %to) gc "strict" {
  %bytes = alloca [16 x i8]
  %source = addrspacecast ptr addrspace(1) %from to ptr
  %target = addrspacecast ptr addrspace(1) %to to ptr
  call void @llvm.memcpy.p0.p0.i64(ptr %bytes, ptr %source, i64 16, i1 false)
  call void @collect()
  call void @llvm.memcpy.p0.p0.i64(ptr %target, ptr %bytes, i64 16, i1 false) ; error: untyped-copy
  ret void
}

define internal void @move_word(ptr %from, ptr %to) gc "strict" {
  %word = load i64, ptr %from
  call void @collect()
  store i64 %word, ptr %to
  ret void
}

define internal void @move_bytes(ptr %from, ptr %to) gc "strict" {
  %bytes = alloca [8 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %bytes, ptr %from, i64 8, i1 false)
  call void @collect()
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %bytes, i64 8, i1 false)
  ret void
}

define void @lends(ptr %to) gc "strict" {
  %first = alloca ptr addrspace(1)
  %second = alloca ptr addrspace(1)
  %number = alloca i64
  call void @move_word(ptr %first, ptr %to) ; error: mixed-stack-memory
  call void @move_bytes(ptr %second, ptr %to) ; error: mixed-stack-memory
  call void @move_word(ptr %number, ptr %to)
  ret void
}

define internal void @fill_rest(ptr %at, ptr addrspace(1) %item, i1 %more) gc "strict" {
entry:
  store ptr addrspace(1) %item, ptr %at
  %next = getelementptr i8, ptr %at, i64 8
  br i1 %more, label %again, label %done
again:
  call void @fill_rest(ptr %next, ptr addrspace(1) %item, i1 %more)
  br label %done
done:
  ret void
}

define void @filled_by_recursion(ptr addrspace(1) %item, i1 %more) gc "strict" {
  %bytes = alloca [128 x i8]
  call void @fill_rest(ptr %bytes, ptr addrspace(1) %item, i1 %more) ; error: mixed-stack-memory
  call void @collect()
  ret void
}

define void @makes_tables() gc "strict" {
  %memory = call ptr @malloc(i64 64)
  store ptr %memory, ptr @table
  %known = call ptr @malloc(i64 64)
  call void @add_roots(ptr %known)
  store ptr %known, ptr @known_table
  ret void
}

define void @fills_tables(ptr addrspace(1) %item) gc "strict" {
  %memory = load ptr, ptr @table
  store ptr addrspace(1) %item, ptr %memory ; error: unregistered-memory
  %known = load ptr, ptr @known_table
  store ptr addrspace(1) %item, ptr %known
  ret void
}

define ptr addrspace(1) @copied_to_malloc(ptr addrspace(1) %from) gc "strict" {
  %memory = call ptr @malloc(i64 8)
  call void @llvm.memcpy.p0.p1.i64(ptr %memory, ptr addrspace(1) %from, i64 8, i1 false)
  call void @collect()
  %field = load ptr addrspace(1), ptr %memory ; error: unregistered-memory
  ret ptr addrspace(1) %field
}

%struct.text = type { [8 x i8] }

define i8 @only_data(ptr addrspace(1) %from, ptr addrspace(1) %to) gc "strict" {
  %text = alloca %struct.text, align 1
  %pair = alloca { i64, ptr addrspace(1) }
  call void @llvm.memcpy.p0.p1.i64(ptr %text, ptr addrspace(1) %from, i64 8, i1 false)
  call void @collect()
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %to, ptr %text, i64 8, i1 false)
  %widened = load <16 x i8>, ptr %pair
  %first = extractelement <16 x i8> %widened, i32 0
  ret i8 %first
}

define void @copied_as_lanes(ptr %to) gc "strict" {
  %pair = alloca { i64, ptr addrspace(1) }
  %whole = load <16 x i8>, ptr %pair ; error: mixed-stack-memory
  call void @collect()
  store <16 x i8> %whole, ptr %to
  ret void
}
