; A coroutine, already split by opt, holds an object in its malloc'd frame while it is suspended and its caller collects.
; unregistered-memory: statepoint slots shadow polled barriers
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

%task.Frame = type { ptr, ptr, ptr addrspace(1), i1 }

@task.resumers = private constant [3 x ptr] [ptr @task.resume, ptr @task.destroy, ptr @task.cleanup]

declare ptr addrspace(1) @rt_alloc(i64, i64)

declare void @rt_collect()

declare void @rt_print(i64) #0

declare noalias ptr @malloc(i64) #0

declare void @free(ptr) #0

define ptr addrspace(1) @box(i64 %n) #1 gc "statepoint-example" {
entry:
  %box = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 %n, ptr addrspace(1) %box, align 8
  ret ptr addrspace(1) %box
}

define ptr @task() gc "statepoint-example" {
entry:
  %memory = call ptr @malloc(i64 32)
  %resume.addr = getelementptr inbounds nuw %task.Frame, ptr %memory, i32 0, i32 0
  store ptr @task.resume, ptr %resume.addr, align 8
  %destroy.addr = getelementptr inbounds nuw %task.Frame, ptr %memory, i32 0, i32 1
  store ptr @task.destroy, ptr %destroy.addr, align 8
  %object = call ptr addrspace(1) @box(i64 42)
  %object.spill.addr = getelementptr inbounds %task.Frame, ptr %memory, i32 0, i32 2
  store ptr addrspace(1) %object, ptr %object.spill.addr, align 8
  %index.addr1 = getelementptr inbounds nuw %task.Frame, ptr %memory, i32 0, i32 3
  store i1 false, ptr %index.addr1, align 1
  ret ptr %memory
}

define i32 @main() gc "statepoint-example" {
entry:
  %handle = call ptr @task()
  call void @rt_collect()
  %0 = getelementptr inbounds { ptr, ptr }, ptr %handle, i32 0, i32 0
  %1 = load ptr, ptr %0, align 8
  call fastcc void %1(ptr %handle)
  ret i32 0
}

define internal fastcc void @task.resume(ptr noundef nonnull align 8 dereferenceable(32) %handle) gc "statepoint-example" {
entry.resume:
  br label %resume.entry

resume.entry:                                     ; preds = %entry.resume
  br label %resume.0

resume.0:                                         ; preds = %resume.entry
  br label %resume.0.landing

resume.0.landing:                                 ; preds = %resume.0
  br label %AfterCoroSuspend

AfterCoroSuspend:                                 ; preds = %resume.0.landing
  switch i8 0, label %suspend [
    i8 0, label %resumed
    i8 1, label %cleanup
  ]

resumed:                                          ; preds = %AfterCoroSuspend
  %object.reload.addr = getelementptr inbounds %task.Frame, ptr %handle, i32 0, i32 2
  %object.reload = load ptr addrspace(1), ptr %object.reload.addr, align 8
  %n = load i64, ptr addrspace(1) %object.reload, align 8
  call void @rt_print(i64 %n)
  br label %cleanup

cleanup:                                          ; preds = %resumed, %AfterCoroSuspend
  call void @free(ptr %handle)
  br label %suspend

suspend:                                          ; preds = %cleanup, %AfterCoroSuspend
  br label %CoroEnd

CoroEnd:                                          ; preds = %suspend
  ret void
}

define internal fastcc void @task.destroy(ptr noundef nonnull align 8 dereferenceable(32) %handle) gc "statepoint-example" {
entry.destroy:
  br label %resume.entry

resume.entry:                                     ; preds = %entry.destroy
  br label %resume.0

resume.0:                                         ; preds = %resume.entry
  br label %resume.0.landing

resume.0.landing:                                 ; preds = %resume.0
  br label %AfterCoroSuspend

AfterCoroSuspend:                                 ; preds = %resume.0.landing
  switch i8 1, label %suspend [
    i8 0, label %resumed
    i8 1, label %cleanup
  ]

resumed:                                          ; preds = %AfterCoroSuspend
  %object.reload.addr = getelementptr inbounds %task.Frame, ptr %handle, i32 0, i32 2
  %object.reload = load ptr addrspace(1), ptr %object.reload.addr, align 8
  %n = load i64, ptr addrspace(1) %object.reload, align 8
  call void @rt_print(i64 %n)
  br label %cleanup

cleanup:                                          ; preds = %resumed, %AfterCoroSuspend
  call void @free(ptr %handle)
  br label %suspend

suspend:                                          ; preds = %cleanup, %AfterCoroSuspend
  br label %CoroEnd

CoroEnd:                                          ; preds = %suspend
  ret void
}

define internal fastcc void @task.cleanup(ptr noundef nonnull align 8 dereferenceable(32) %handle) gc "statepoint-example" {
entry.cleanup:
  br label %resume.entry

resume.entry:                                     ; preds = %entry.cleanup
  br label %resume.0

resume.0:                                         ; preds = %resume.entry
  br label %resume.0.landing

resume.0.landing:                                 ; preds = %resume.0
  br label %AfterCoroSuspend

AfterCoroSuspend:                                 ; preds = %resume.0.landing
  switch i8 1, label %suspend [
    i8 0, label %resumed
    i8 1, label %cleanup
  ]

resumed:                                          ; preds = %AfterCoroSuspend
  %object.reload.addr = getelementptr inbounds %task.Frame, ptr %handle, i32 0, i32 2
  %object.reload = load ptr addrspace(1), ptr %object.reload.addr, align 8
  %n = load i64, ptr addrspace(1) %object.reload, align 8
  call void @rt_print(i64 %n)
  br label %cleanup

cleanup:                                          ; preds = %resumed, %AfterCoroSuspend
  call void @free(ptr null)
  br label %suspend

suspend:                                          ; preds = %cleanup, %AfterCoroSuspend
  br label %CoroEnd

CoroEnd:                                          ; preds = %suspend
  ret void
}

attributes #0 = { "gc-leaf-function" }
attributes #1 = { noinline }
