; Objects that are allocated in a row, filled only in part, and then written again when they are old.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

; A node is { next, spare, box }, and a box has two numbers, of which the second stays zero.
define ptr addrspace(1) @push(ptr addrspace(1) %list, i64 %n) noinline gc "statepoint-example" {
  %box = call ptr addrspace(1) @rt_alloc(i64 0, i64 16)
  %node = call ptr addrspace(1) @rt_alloc(i64 3, i64 0)
  %box.at = getelementptr i8, ptr addrspace(1) %node, i64 16
  store ptr addrspace(1) %list, ptr addrspace(1) %node
  store ptr addrspace(1) %box, ptr addrspace(1) %box.at
  store i64 %n, ptr addrspace(1) %box
  ret ptr addrspace(1) %node
}

define i32 @main() gc "statepoint-example" {
entry:
  br label %grow
grow:
  %n = phi i64 [ 1, %entry ], [ %n.next, %grow ]
  %list = phi ptr addrspace(1) [ null, %entry ], [ %longer, %grow ]
  %longer = call ptr addrspace(1) @push(ptr addrspace(1) %list, i64 %n)
  %n.next = add i64 %n, 1
  %more = icmp ule i64 %n.next, 10
  br i1 %more, label %grow, label %walk
walk:
  %node = phi ptr addrspace(1) [ %longer, %grow ], [ %next, %walk ]
  %sum = phi i64 [ 0, %grow ], [ %sum.next, %walk ]
  %spare.at = getelementptr i8, ptr addrspace(1) %node, i64 8
  %box.at = getelementptr i8, ptr addrspace(1) %node, i64 16
  %box = load ptr addrspace(1), ptr addrspace(1) %box.at
  store ptr addrspace(1) %box, ptr addrspace(1) %spare.at
  store ptr addrspace(1) %node, ptr addrspace(1) %box.at
  call void @rt_collect()
  store ptr addrspace(1) %box, ptr addrspace(1) %box.at
  %numbers = load <2 x i64>, ptr addrspace(1) %box, align 8
  %first = extractelement <2 x i64> %numbers, i32 0
  %second = extractelement <2 x i64> %numbers, i32 1
  %both = add i64 %first, %second
  %sum.next = add i64 %sum, %both
  %next = load ptr addrspace(1), ptr addrspace(1) %node
  %last = icmp eq ptr addrspace(1) %next, null
  br i1 %last, label %done, label %walk
done:
  call void @rt_print(i64 %sum.next)
  ret i32 0
}
