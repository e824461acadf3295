target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128-ni:1"
target triple = "x86_64-unknown-linux-gnu"

%Record = type { [2 x REF], i64 }

@root = internal global REF null
@fuel = internal global i64 0
@_ZTIl = external constant ptr

declare REF @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"
declare void @rt_add_root(ptr) "gc-leaf-function"
declare REF @llvm.ptrmask.p1.i64(REF, i64)
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception(i64) "gc-leaf-function"
declare void @__cxa_throw(ptr, ptr, ptr) "gc-leaf-function"
declare ptr @__cxa_begin_catch(ptr) "gc-leaf-function"
declare void @__cxa_end_catch() "gc-leaf-function"

define internal REF @make(REF %other, i64 %number) uwtable GC {
  %new = call REF @rt_alloc(i64 4, i64 32)
  %second = getelementptr REF, REF %new, i64 1
  %third = getelementptr REF, REF %new, i64 2
  %fourth = getelementptr REF, REF %new, i64 3
  %words = getelementptr i64, REF %new, i64 4
  %absent = icmp eq REF %other, null
  %link = select i1 %absent, REF %new, REF %other
  store REF %link, REF %new
  store REF %new, REF %second
  store REF %link, REF %third
  store REF %new, REF %fourth
  %one = insertelement <4 x i64> poison, i64 %number, i32 0
  %same = shufflevector <4 x i64> %one, <4 x i64> poison, <4 x i32> zeroinitializer
  %distinct = add <4 x i64> %same, <i64 1, i64 20, i64 303, i64 4004>
  store <4 x i64> %distinct, REF %words, align 8
  ret REF %new
}

define internal REF @make_after_collecting(REF %other, i64 %number) uwtable GC {
  call void @rt_collect()
  %new = tail call REF @make(REF %other, i64 %number)
  ret REF %new
}

define internal i64 @peek(REF %word) "gc-leaf-function" GC {
  %number = load i64, REF %word
  ret i64 %number
}

define internal void @collect_and_maybe_throw(i64 %choice) uwtable GC {
  call void @rt_collect()
  %low = and i64 %choice, 3
  %throws = icmp eq i64 %low, 1
  br i1 %throws, label %throw, label %return
throw:
  %exception = call ptr @__cxa_allocate_exception(i64 8)
  call void @__cxa_throw(ptr %exception, ptr @_ZTIl, ptr null)
  unreachable
return:
  ret void
}

define internal %Record @rotate(%Record %record) uwtable GC {
  %first = extractvalue %Record %record, 0, 0
  call void @rt_collect()
  %second = extractvalue %Record %record, 0, 1
  %half = insertvalue %Record %record, REF %second, 0, 0
  %whole = insertvalue %Record %half, REF %first, 0, 1
  ret %Record %whole
}

define internal void @rotate_in_place(ptr %memory) uwtable GC {
  call void @rt_collect()
  %before = load %Record, ptr %memory
  %after = call %Record @rotate(%Record %before)
  store %Record %after, ptr %memory
  ret void
}

define internal void @follow_in_place(ptr %memory) uwtable GC {
  call void @rt_collect()
  %object = load REF, ptr %memory
  %next = load REF, REF %object
  store REF %next, ptr %memory
  ret void
}

define internal void @print_copy(ptr byval(%Record) %copy) uwtable GC {
  call void @rt_collect()
  %object = load REF, ptr %copy
  %word = getelementptr i64, REF %object, i64 4
  %number = load i64, REF %word
  call void @rt_print(i64 %number)
  ret void
}

define internal <2 x REF> @reverse(<2 x REF> %objects) uwtable GC {
  call void @rt_collect()
  %reversed = shufflevector <2 x REF> %objects, <2 x REF> poison, <2 x i32> <i32 1, i32 0>
  ret <2 x REF> %reversed
}

define i32 @main() uwtable GC {
  call void @rt_add_root(ptr @root)
  store i64 12, ptr @fuel
  %first = call REF @make(REF null, i64 100000)
  %second = call REF @make(REF %first, i64 200001)
  %third = call REF @make(REF %second, i64 300002)
  store REF %third, ptr @root
  %pair = load <2 x REF>, REF %third, align 8
  %rest = getelementptr REF, REF %second, i64 2
  %record = load %Record, REF %rest
  %result = call REF @f0(REF %first, %Record %record, <2 x REF> %pair, i64 54321)
  %word = getelementptr i64, REF %result, i64 5
  %number = load i64, REF %word
  call void @rt_print(i64 %number)
  ret i32 0
}
