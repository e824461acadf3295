; Roots of `llvm.gcroot`, one with metadata, beside a reference that tenure finds. Prints what the three
; objects hold, and then the survivors once the function has returned.
target triple = "x86_64-unknown-linux-gnu"

@layout = constant i64 7

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"
declare i64 @rt_live_objects() "gc-leaf-function"
declare void @llvm.gcroot(ptr, ptr)

define ptr addrspace(1) @box(i64 %n) noinline gc "shadow" {
  %box = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 %n, ptr addrspace(1) %box
  ret ptr addrspace(1) %box
}

define void @show(ptr addrspace(1) %box) gc "shadow" {
  %n = load i64, ptr addrspace(1) %box
  call void @rt_print(i64 %n)
  ret void
}

define void @hold() gc "shadow" {
  %plain = alloca ptr addrspace(1)
  %described = alloca ptr addrspace(1)
  call void @llvm.gcroot(ptr %plain, ptr null)
  call void @llvm.gcroot(ptr %described, ptr @layout)
  %one = call ptr addrspace(1) @box(i64 1)
  store ptr addrspace(1) %one, ptr %plain
  %two = call ptr addrspace(1) @box(i64 2)
  store ptr addrspace(1) %two, ptr %described
  %three = call ptr addrspace(1) @box(i64 3)
  call void @rt_collect()
  %first = load ptr addrspace(1), ptr %plain
  call void @show(ptr addrspace(1) %first)
  %second = load ptr addrspace(1), ptr %described
  call void @show(ptr addrspace(1) %second)
  call void @show(ptr addrspace(1) %three)
  ret void
}

define i32 @main() gc "shadow" {
  call void @hold()
  call void @rt_collect()
  %survivors = call i64 @rt_live_objects()
  call void @rt_print(i64 %survivors)
  ret i32 0
}
