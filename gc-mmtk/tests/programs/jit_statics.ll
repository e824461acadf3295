; Static objects of a module that a JIT loads, in a root, a field and an argument of the collector.
@boxed = private addrspace(1) constant { i64, i64 } { i64 16, i64 42 }
@empty = internal global i64 8

declare ptr addrspace(1) @tenure_alloc(i64, i64)
declare void @tenure_collect()
declare i64 @tenure_hash(ptr addrspace(1))
declare void @tenure_print(i64)
declare ptr addrspace(1) @malloc(i64) "gc-leaf-function"

define ptr addrspace(1) @statics() gc "chosen" {
  %pair = call ptr addrspace(1) @tenure_alloc(i64 2, i64 0)
  %second = getelementptr i8, ptr addrspace(1) %pair, i64 8
  store ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @boxed, i64 8), ptr addrspace(1) %pair
  store ptr addrspace(1) addrspacecast (ptr getelementptr (i8, ptr @empty, i64 8) to ptr addrspace(1)), ptr addrspace(1) %second
  call void @tenure_collect()
  %box = load ptr addrspace(1), ptr addrspace(1) %pair
  call i64 @tenure_hash(ptr addrspace(1) %box)
  call void @tenure_collect()
  %number = load i64, ptr addrspace(1) %box
  call void @tenure_print(i64 %number)
  ret ptr addrspace(1) %box
}

define ptr addrspace(1) @stray() gc "chosen" {
  %memory = call ptr addrspace(1) @malloc(i64 8)
  ret ptr addrspace(1) %memory
}
