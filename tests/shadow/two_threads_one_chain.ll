; Two threads take turns: the first returns from a function that held an object while the second still holds one, and then the second collects.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

@started = internal global [4 x i64] zeroinitializer
@returned = internal global [4 x i64] zeroinitializer

declare i32 @pthread_create(ptr, ptr, ptr, ptr)
declare i32 @pthread_join(i64, ptr)
declare i32 @sem_init(ptr, i32, i32)
declare i32 @sem_post(ptr)
declare i32 @sem_wait(ptr)

define ptr addrspace(1) @box(i64 %n) noinline gc "statepoint-example" {
entry:
  %box = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 %n, ptr addrspace(1) %box
  ret ptr addrspace(1) %box
}

define void @work() noinline gc "statepoint-example" {
entry:
  %object = call ptr addrspace(1) @box(i64 2)
  call i32 @sem_post(ptr @started)
  call i32 @sem_wait(ptr @returned)
  call void @rt_collect()
  %n = load i64, ptr addrspace(1) %object
  call void @rt_print(i64 %n)
  ret void
}

define ptr @worker(ptr %unused) uwtable {
entry:
  call void @work()
  ret ptr null
}

define void @launch(ptr %thread) noinline gc "statepoint-example" {
entry:
  %object = call ptr addrspace(1) @box(i64 1)
  call void @rt_collect()
  %n = load i64, ptr addrspace(1) %object
  call void @rt_print(i64 %n)
  call i32 @pthread_create(ptr %thread, ptr null, ptr @worker, ptr null)
  call i32 @sem_wait(ptr @started)
  ret void
}

define i32 @main() uwtable {
entry:
  %thread = alloca i64
  call i32 @sem_init(ptr @started, i32 0, i32 0)
  call i32 @sem_init(ptr @returned, i32 0, i32 0)
  call void @launch(ptr %thread)
  call i32 @sem_post(ptr @returned)
  %id = load i64, ptr %thread
  call i32 @pthread_join(i64 %id, ptr null)
  ret i32 0
}
