; A stack array of references is allocated and freed on each trip, with collections before, during and after.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

; Two integers, n and n + 1.
define ptr addrspace(1) @pair(i64 %n) noinline gc "statepoint-example" {
  %pair = call ptr addrspace(1) @rt_alloc(i64 0, i64 16)
  store i64 %n, ptr addrspace(1) %pair
  %second = getelementptr i8, ptr addrspace(1) %pair, i64 8
  %next = add i64 %n, 1
  store i64 %next, ptr addrspace(1) %second
  ret ptr addrspace(1) %pair
}

declare ptr @llvm.stacksave.p0()
declare void @llvm.stackrestore.p0(ptr)

define i32 @main() gc "statepoint-example" {
entry:
  %saved = alloca ptr
  br label %loop
loop:
  %count = phi i64 [ 1, %entry ], [ %next, %loop ]
  call void @rt_collect()
  %top = call ptr @llvm.stacksave.p0()
  store ptr %top, ptr %saved
  %array = alloca { i64, ptr addrspace(1) }, i64 %count
  %item = call ptr addrspace(1) @pair(i64 %count)
  %last = sub i64 %count, 1
  %slot = getelementptr { i64, ptr addrspace(1) }, ptr %array, i64 %last, i32 1
  store ptr addrspace(1) %item, ptr %slot
  store i64 123456789, ptr %array
  call void @rt_collect()
  %found = load ptr addrspace(1), ptr %slot
  %n1 = load i64, ptr addrspace(1) %found
  call void @rt_print(i64 %n1)
  %restored = load ptr, ptr %saved
  call void @llvm.stackrestore.p0(ptr %restored)
  call void @rt_collect()
  %next = add i64 %count, 1
  %more = icmp ult i64 %next, 4
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}
