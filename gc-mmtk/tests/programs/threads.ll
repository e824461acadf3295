; While three threads allocate, a fourth spins without a call and a fifth sleeps in native code.
; Both hold an object, so collections can finish only through polls and tenure_blocking.
target datalayout = "ni:1"

declare ptr addrspace(1) @tenure_alloc(i64, i64)
declare void @tenure_print(i64)
declare i64 @tenure_collections()
declare ptr @tenure_spawn(ptr, i64)
declare i64 @tenure_join(ptr)
declare ptr @tenure_blocking(ptr, ptr)
declare i32 @usleep(i32) "gc-leaf-function"

@holding = internal global i64 0
@finished = internal global i64 0

define internal ptr @sleep_until(ptr %counter) nounwind uwtable {
entry:
  br label %loop
loop:
  call i32 @usleep(i32 1000)
  %count = load atomic i64, ptr %counter acquire, align 8
  %enough = icmp uge i64 %count, 2
  br i1 %enough, label %done, label %loop
done:
  ret ptr null
}

define internal i64 @spin(i64 %n) nounwind gc "mmtk" {
entry:
  %box = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8)
  store i64 %n, ptr addrspace(1) %box
  atomicrmw add ptr @holding, i64 1 release
  br label %loop
loop:
  %count = load atomic i64, ptr @finished acquire, align 8
  %enough = icmp uge i64 %count, 2
  br i1 %enough, label %done, label %loop
done:
  %kept = load volatile i64, ptr addrspace(1) %box
  ret i64 %kept
}

define internal i64 @sleep(i64 %n) nounwind gc "mmtk" {
  %box = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8)
  store i64 %n, ptr addrspace(1) %box
  atomicrmw add ptr @holding, i64 1 release
  call ptr @tenure_blocking(ptr @sleep_until, ptr @finished)
  %kept = load volatile i64, ptr addrspace(1) %box
  ret i64 %kept
}

; Counts to %steps in boxes, each stored in one old cell.
define internal i64 @allocate(i64 %steps) nounwind gc "mmtk" {
entry:
  %zero = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8)
  %cell = call ptr addrspace(1) @tenure_alloc(i64 1, i64 0)
  store volatile ptr addrspace(1) %zero, ptr addrspace(1) %cell
  br label %loop
loop:
  %new = call ptr addrspace(1) @tenure_alloc(i64 0, i64 56)
  %old = load volatile ptr addrspace(1), ptr addrspace(1) %cell
  %n = load i64, ptr addrspace(1) %old
  %n.next = add i64 %n, 1
  store i64 %n.next, ptr addrspace(1) %new
  store volatile ptr addrspace(1) %new, ptr addrspace(1) %cell
  %more = icmp ult i64 %n.next, %steps
  br i1 %more, label %loop, label %done
done:
  ret i64 %n.next
}

define internal void @finish(ptr %thread) nounwind gc "mmtk" {
  %result = call i64 @tenure_join(ptr %thread)
  call void @tenure_print(i64 %result)
  ret void
}

define i32 @main() nounwind gc "mmtk" {
  %spinner = call ptr @tenure_spawn(ptr @spin, i64 11)
  %sleeper = call ptr @tenure_spawn(ptr @sleep, i64 22)
  call ptr @tenure_blocking(ptr @sleep_until, ptr @holding)
  %a = call ptr @tenure_spawn(ptr @allocate, i64 1000000)
  %b = call ptr @tenure_spawn(ptr @allocate, i64 2000000)
  %c = call ptr @tenure_spawn(ptr @allocate, i64 3000000)
  call void @finish(ptr %a)
  call void @finish(ptr %b)
  call void @finish(ptr %c)
  store atomic i64 2, ptr @finished release, align 8
  call void @finish(ptr %spinner)
  call void @finish(ptr %sleeper)
  %collections = call i64 @tenure_collections()
  call void @tenure_print(i64 %collections)
  ret i32 0
}
