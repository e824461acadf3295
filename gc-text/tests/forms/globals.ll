source_filename = "caf\C3\A9.c"
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
module asm ".text"
module asm "\09nop"

%outer = type { %0, <{ i8, i16 }>, {} }
%0 = type { i1, ptr addrspace(1) }
%"no body" = type opaque

$"a group" = comdat largest
$shared = comdat any

@0 = private unnamed_addr constant [4 x i8] c"\22\5C\FF\00", align 1
@shared = linkonce_odr dso_local hidden thread_local(initialexec) local_unnamed_addr addrspace(2) externally_initialized global i8 -1, section "s\E9", partition "p", comdat, align 4, no_sanitize_address, !note !0 #0
@"two words" = weak global %outer { %0 { i1 true, ptr addrspace(1) null }, <{ i8, i16 }> <{ i8 1, i16 undef }>, {} {} }, comdat($"a group")
@outside = external dllimport global %"no body"
@maybe = extern_weak global i32
@floats = global { half, bfloat, x86_fp80, fp128, ppc_fp128 } { half 0xH3C00, bfloat 0xR3F80, x86_fp80 0xK3FFF8000000000000000, fp128 0xL00000000000000003FFF000000000000, ppc_fp128 zeroinitializer }
@offset = constant i32 trunc (i64 sub nsw (i64 ptrtoint (ptr dso_local_equivalent @full to i64), i64 ptrtoint (ptr @offset to i64)) to i32)
@table = global [2 x ptr] [ptr no_cfi @full, ptr getelementptr inbounds ([4 x i8], ptr @0, i64 0, i64 2)]
@other = internal alias i8, ptr addrspace(2) @shared
@picked = ifunc void (), ptr @1

declare !note !0 extern_weak cc 10 void @declared(target("handle", i8, 3), ...) addrspace(3)

define internal ptr @1() {
  ret ptr @full
}

define weak_odr protected coldcc void @full(ptr noundef dereferenceable(8) "tag"="x" %0) unnamed_addr #1 section ".hot" comdat($shared) align 16 gc "shadow-stack" prefix { i32 } { i32 1 } prologue i8 -112 personality ptr @1 !note !0 {
  ret void
}

attributes #0 = { "bss-section"="b" }
attributes #1 = { alignstack=16 memory(read, argmem: readwrite) "quote"="\22" }

!0 = !{}
