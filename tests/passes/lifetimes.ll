; run: lower --check
target triple = "x86_64-unknown-linux-gnu"

declare void @collect() nounwind
declare void @use(ptr) nounwind
declare void @may_throw(ptr)
declare i32 @personality(...)
declare i32 @setjmp(ptr) returns_twice "gc-leaf-function"
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

; [moving slots] 2 "deopt"
; [moving slots] 2 i32 2119041025
; [moving slots shadow] 4 @llvm.lifetime
; [moving slots shadow] start.p0(i64 8, ptr %first) .. @llvm.memset.p0.i64(ptr %first .. @use
; [shadow] 1 alloca { ptr, ptr, [1 x ptr], [0 x ptr addrspace(1)] }
; [shadow] store ptr %first .. @use .. store ptr null .. @collect .. store ptr %second .. @use .. store ptr null
; [gcroot] 1 @llvm.gcroot
; [gcroot] 0 @llvm.lifetime
define void @one_after_the_other() gc "moving" {
  %first = alloca ptr addrspace(1)
  %second = alloca ptr addrspace(1)
  call void @llvm.lifetime.start.p0(i64 8, ptr %first)
  call void @use(ptr %first)
  call void @llvm.lifetime.end.p0(i64 8, ptr %first)
  call void @collect()
  call void @llvm.lifetime.start.p0(i64 8, ptr %second)
  call void @use(ptr %second)
  call void @llvm.lifetime.end.p0(i64 8, ptr %second)
  ret void
}

; The second end would empty a cell that the two shared.
; [shadow] 1 alloca { ptr, ptr, [2 x ptr], [0 x ptr addrspace(1)] }
; [gcroot] 2 @llvm.gcroot
define void @ends_again() gc "moving" {
  %first = alloca ptr addrspace(1)
  %second = alloca ptr addrspace(1)
  call void @llvm.lifetime.start.p0(i64 8, ptr %first)
  call void @use(ptr %first)
  call void @llvm.lifetime.end.p0(i64 8, ptr %first)
  call void @llvm.lifetime.start.p0(i64 8, ptr %second)
  call void @llvm.lifetime.end.p0(i64 8, ptr %first)
  call void @use(ptr %second)
  call void @llvm.lifetime.end.p0(i64 8, ptr %second)
  ret void
}

; Either may be alive in the pad, so they become one that is null while neither is.
; [moving slots shadow gcroot] 0 @llvm.lifetime
; [moving slots shadow gcroot] 1 alloca ptr addrspace(1)
; [moving slots] 3 i32 2119041025
define void @shares_a_pad() gc "moving" personality ptr @personality {
  %first = alloca ptr addrspace(1)
  %second = alloca ptr addrspace(1)
  call void @llvm.lifetime.start.p0(i64 8, ptr %first)
  invoke void @may_throw(ptr %first) to label %between unwind label %pad
between:
  call void @llvm.lifetime.end.p0(i64 8, ptr %first)
  call void @collect()
  call void @llvm.lifetime.start.p0(i64 8, ptr %second)
  invoke void @may_throw(ptr %second) to label %done unwind label %pad
done:
  call void @llvm.lifetime.end.p0(i64 8, ptr %second)
  ret void
pad:
  %caught = landingpad { ptr, i32 } cleanup
  call void @collect()
  resume { ptr, i32 } %caught
}

; A load that was moved out of its branch must not find garbage.
; [moving shadow] 0 @llvm.lifetime
; [moving shadow] @llvm.memset .. br i1
define ptr addrspace(1) @loads_early(i1 %test, ptr addrspace(1) %object) gc "moving" {
entry:
  %local = alloca ptr addrspace(1)
  br i1 %test, label %fill, label %join
fill:
  call void @llvm.lifetime.start.p0(i64 8, ptr %local)
  call void @use(ptr %local)
  br label %join
join:
  %loaded = load ptr addrspace(1), ptr %local
  call void @llvm.lifetime.end.p0(i64 8, ptr %local)
  call void @collect()
  %chosen = select i1 %test, ptr addrspace(1) %loaded, ptr addrspace(1) %object
  ret ptr addrspace(1) %chosen
}

; [moving shadow] 0 @llvm.lifetime
; [moving shadow] @llvm.memset .. @use .. @llvm.memset .. @collect
define void @only_ends() gc "moving" {
  %local = alloca ptr addrspace(1)
  call void @use(ptr %local)
  call void @llvm.lifetime.end.p0(i64 8, ptr %local)
  call void @collect()
  ret void
}

; [moving shadow] 0 @llvm.lifetime
; [moving] 1 @llvm.memset
define void @marks_a_part() gc "moving" {
  %local = alloca ptr addrspace(1)
  call void @llvm.lifetime.start.p0(i64 8, ptr %local)
  call void @use(ptr %local)
  call void @llvm.lifetime.end.p0(i64 4, ptr %local)
  call void @collect()
  ret void
}

; A jump back from the second call finds the local alive.
; [moving shadow] 0 @llvm.lifetime
; [moving] 2 i32 2119041025
define void @returns_twice(ptr %buffer) gc "moving" {
  %local = alloca ptr addrspace(1)
  %code = call i32 @setjmp(ptr %buffer)
  call void @collect()
  call void @llvm.lifetime.start.p0(i64 8, ptr %local)
  call void @use(ptr %local)
  call void @llvm.lifetime.end.p0(i64 8, ptr %local)
  ret void
}

; Only the caller knows that the last 16 bytes are references.
; [moving slots shadow gcroot] @llvm.memset.p0.i64(ptr %bytes, i8 0, i64 24 .. @llvm.memcpy
; [plain] 0 @llvm.memset
define void @never_collects(ptr %out, ptr addrspace(1) %object) gc "moving" {
  %bytes = alloca [24 x i8]
  store ptr addrspace(1) %object, ptr %bytes
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %bytes, i64 24, i1 false)
  ret void
}
