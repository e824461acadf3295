; Keeps an address in an integer across a patchable call of an empty stub, after patching that call to collect.
; runs: statepoint slots polled barriers
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

declare i32 @mprotect(ptr, i64, i32) "gc-leaf-function"
declare ptr @memmem(ptr, i64, ptr, i64) "gc-leaf-function"

@five_byte_nop = private constant [5 x i8] c"\0F\1F\44\00\08"

define ptr addrspace(1) @box(i64 %n) noinline gc "statepoint-example" {
entry:
  %box = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 %n, ptr addrspace(1) %box
  ret ptr addrspace(1) %box
}

define void @stub() noinline {
entry:
  ret void
}

; Turns the patch bytes in @peek, if it has any, into a call of rt_collect.
define void @patch() noinline {
entry:
  %site = call ptr @memmem(ptr @peek, i64 64, ptr @five_byte_nop, i64 5)
  %missing = icmp eq ptr %site, null
  br i1 %missing, label %done, label %found
found:
  %from = ptrtoint ptr %site to i64
  %page.bits = and i64 %from, -4096
  %page = inttoptr i64 %page.bits to ptr
  %within = and i64 %from, 4095
  %length = add i64 %within, 5
  %status = call i32 @mprotect(ptr %page, i64 %length, i32 7)
  %after = add i64 %from, 5
  %distance = sub i64 ptrtoint (ptr @rt_collect to i64), %after
  %relative = trunc i64 %distance to i32
  store i8 -24, ptr %site
  %operand = getelementptr i8, ptr %site, i64 1
  store i32 %relative, ptr %operand, align 1
  br label %done
done:
  ret void
}

define i64 @peek(ptr addrspace(1) %object) noinline gc "statepoint-example" {
entry:
  %bits = ptrtoint ptr addrspace(1) %object to i64
  call void @stub() "statepoint-num-patch-bytes"="5"
  %again = inttoptr i64 %bits to ptr addrspace(1)
  %n = load i64, ptr addrspace(1) %again
  ret i64 %n
}

define i32 @main() gc "statepoint-example" {
entry:
  call void @patch()
  %object = call ptr addrspace(1) @box(i64 42)
  %n = call i64 @peek(ptr addrspace(1) %object)
  call void @rt_print(i64 %n)
  ret i32 0
}
