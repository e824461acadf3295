; A struct value carries an interior pointer round a loop, beside data and a second object.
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

%Walk = type { i64, [2 x ptr addrspace(1)] }

define i32 @main() gc "statepoint-example" {
entry:
  %first = call ptr addrspace(1) @pair(i64 1)
  %other = call ptr addrspace(1) @pair(i64 30)
  %begun = insertvalue %Walk { i64 0, [2 x ptr addrspace(1)] poison }, ptr addrspace(1) %first, 1, 0
  %start = insertvalue %Walk %begun, ptr addrspace(1) %other, 1, 1
  br label %loop
loop:
  %walk = phi %Walk [ %start, %entry ], [ %onward, %loop ]
  call void @rt_collect()
  %both = extractvalue %Walk %walk, 1
  call void @rt_collect()
  %cursor = extractvalue [2 x ptr addrspace(1)] %both, 0
  %kept = extractvalue [2 x ptr addrspace(1)] %both, 1
  %n1 = load i64, ptr addrspace(1) %cursor
  call void @rt_print(i64 %n1)
  %n2 = load i64, ptr addrspace(1) %kept
  call void @rt_print(i64 %n2)
  %step = getelementptr i8, ptr addrspace(1) %cursor, i64 8
  %stepped = insertvalue [2 x ptr addrspace(1)] %both, ptr addrspace(1) %step, 0
  %trips = extractvalue %Walk %walk, 0
  %next = add i64 %trips, 1
  %counted = insertvalue %Walk %walk, i64 %next, 0
  %onward = insertvalue %Walk %counted, [2 x ptr addrspace(1)] %stepped, 1
  %more = icmp ult i64 %next, 2
  %final = select i1 %more, %Walk zeroinitializer, %Walk %onward
  br i1 %more, label %loop, label %done
done:
  call void @rt_collect()
  %total = extractvalue %Walk %final, 0
  call void @rt_print(i64 %total)
  ret i32 0
}
