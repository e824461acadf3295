; References in stack memory, already lowered: runs, a gc-live alloca and shadow frames.
declare ptr addrspace(1) @tenure_alloc(i64, i64)
declare void @tenure_collect()
declare void @tenure_print(i64)
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
declare void @llvm.gcroot(ptr, ptr)

; Stores a new box in a slot that the caller reports.
define void @fill(ptr %slot, i64 %n) noinline uwtable {
  %box = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8)
  store i64 %n, ptr addrspace(1) %box
  store ptr addrspace(1) %box, ptr %slot
  ret void
}

define void @show(ptr %slot) noinline {
  %box = load ptr addrspace(1), ptr %slot
  %n = load i64, ptr addrspace(1) %box
  call void @tenure_print(i64 %n)
  ret void
}

; Fills and shows two slots that are 16 bytes apart.
define void @use_two(ptr %first, i64 %n) noinline uwtable {
  %second = getelementptr i8, ptr %first, i64 16
  %m = add i64 %n, 1
  call void @fill(ptr %first, i64 %n)
  call void @fill(ptr %second, i64 %m)
  call void @tenure_collect()
  call void @show(ptr %first)
  call void @show(ptr %second)
  ret void
}

@two_slots = constant [4 x i64] [i64 u0x7E4E0001, i64 8, i64 2, i64 16]

define void @shadow() noinline uwtable gc "shadow-stack" {
  %plain = alloca ptr addrspace(1)
  %address = alloca ptr
  %unset = alloca ptr
  %memory = alloca [4 x i64]
  call void @llvm.gcroot(ptr %plain, ptr null)
  call void @llvm.gcroot(ptr %address, ptr @two_slots)
  call void @llvm.gcroot(ptr %unset, ptr @two_slots)
  store [4 x i64] [i64 123456, i64 0, i64 123456, i64 0], ptr %memory
  store ptr %memory, ptr %address
  %first = getelementptr i8, ptr %memory, i64 8
  call void @fill(ptr %plain, i64 3)
  call void @use_two(ptr %first, i64 1)
  call void @show(ptr %plain)
  ret void
}

; The second run has no memory yet, and the third no elements.
define void @runs(i64 %count) noinline uwtable gc "statepoint-example" {
  %memory = alloca [2 x i64], i64 %count
  store [4 x i64] [i64 123456, i64 0, i64 123456, i64 0], ptr %memory
  %at = ptrtoint ptr %memory to i64
  %first = getelementptr i8, ptr %memory, i64 8
  call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0,
      ptr elementtype(void (ptr, i64)) @use_two, i32 2, i32 0, ptr %first, i64 4, i32 0, i32 0)
      [ "deopt"(i32 77, i64 %at, i64 8, i64 %count, i64 16, i64 0, i64 8, i64 5, i64 8,
                i64 %at, i64 0, i64 0, i64 8, i32 u0x7E4E0003) ]
  ret void
}

define i32 @main() uwtable gc "statepoint-example" {
  %slot = alloca ptr addrspace(1)
  store ptr addrspace(1) null, ptr %slot
  call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0,
      ptr elementtype(void (ptr, i64)) @fill, i32 2, i32 0, ptr %slot, i64 6, i32 0, i32 0) [ "gc-live"(ptr %slot) ]
  call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0,
      ptr elementtype(void ()) @shadow, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr %slot) ]
  call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0(i64 0, i32 0,
      ptr elementtype(void (i64)) @runs, i32 1, i32 0, i64 2, i32 0, i32 0) [ "gc-live"(ptr %slot) ]
  call void @show(ptr %slot)
  ret i32 0
}
