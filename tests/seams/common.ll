
declare REF @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"
declare void @llvm.memcpy.p1.p1.i64(REF, REF, i64, i1)
declare void @llvm.memcpy.p1.p0.i64(REF, ptr, i64, i1)
declare void @llvm.memcpy.p0.p1.i64(ptr, REF, i64, i1)
declare void @llvm.memset.p1.i64(REF, i8, i64, i1)

define REF @box(i64 %number) gc "s" {
  %box = call REF @rt_alloc(i64 0, i64 8)
  store i64 %number, REF %box
  ret REF %box
}

; Prints the number in a box, or 0 for null.
define void @show(REF %box) "gc-leaf-function" {
entry:
  %is_null = icmp eq REF %box, null
  br i1 %is_null, label %print, label %read
read:
  %held = load i64, REF %box
  br label %print
print:
  %number = phi i64 [ 0, %entry ], [ %held, %read ]
  call void @rt_print(i64 %number)
  ret void
}

define void @flag(i1 %flag) "gc-leaf-function" {
  %number = zext i1 %flag to i64
  call void @rt_print(i64 %number)
  ret void
}
