; Rounds a byte address down to its word with x - x urem 8, and reads the word after a collection.
; runs: statepoint slots shadow polled barriers
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

define i64 @word_around(ptr addrspace(1) %bytes, i64 %index) noinline gc "statepoint-example" {
entry:
  %bits = ptrtoint ptr addrspace(1) %bytes to i64
  %x = add i64 %bits, %index
  %excess = urem i64 %x, 8
  %rounded = sub i64 %x, %excess
  %word = inttoptr i64 %rounded to ptr addrspace(1)
  call void @rt_collect()
  %n = load i64, ptr addrspace(1) %word
  ret i64 %n
}

define i32 @main() gc "statepoint-example" {
entry:
  %bytes = call ptr addrspace(1) @rt_alloc(i64 0, i64 32)
  %second = getelementptr i8, ptr addrspace(1) %bytes, i64 8
  store i64 22, ptr addrspace(1) %second
  %n = call i64 @word_around(ptr addrspace(1) %bytes, i64 13)
  call void @rt_print(i64 %n)
  ret i32 0
}
