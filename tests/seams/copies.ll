; Prints where the copy goes, whether it has a source and a source object, and its length.
define void @copy_from(REF %object, REF %to, REF %source, REF %from, i64 %bytes) {
  %start = ptrtoint REF %object to i64
  %place = ptrtoint REF %to to i64
  %offset = sub i64 %place, %start
  call void @rt_print(i64 %offset)
  %has_source = icmp ne REF %from, null
  call void @flag(i1 %has_source)
  %has_object = icmp ne REF %source, null
  call void @flag(i1 %has_object)
  call void @rt_print(i64 %bytes)
  ret void
}

define i32 @main() gc "s" {
  %local = alloca REF
  %object = call REF @rt_alloc(i64 4, i64 0)
  %box = call REF @box(i64 7)
  %second = getelementptr REF, REF %object, i64 1
  %third = getelementptr REF, REF %object, i64 2
  store REF %box, ptr %local
  call void @llvm.memcpy.p1.p0.i64(REF %second, ptr %local, i64 8, i1 false)
  call void @llvm.memcpy.p1.p1.i64(REF %third, REF %object, i64 16, i1 false)
  call void @llvm.memset.p1.i64(REF %object, i8 0, i64 24, i1 false)
  call void @rt_collect()
  %last = getelementptr REF, REF %object, i64 3
  %copied = load REF, REF %last
  call void @show(REF %copied)
  ret i32 0
}
