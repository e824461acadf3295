; Both hooks collect. They print 100 and 200.
@format = private constant [8 x i8] c"%ld%.0f\00"
@_ZTIi = external constant ptr

declare i32 @snprintf(ptr, i64, ptr, ...)
declare ptr @__cxa_allocate_exception(i64) "gc-leaf-function"
declare void @__cxa_throw(ptr, ptr, ptr)
declare ptr @__cxa_begin_catch(ptr) "gc-leaf-function"
declare void @__cxa_end_catch() "gc-leaf-function"
declare i32 @__gxx_personality_v0(...)

define void @enter() uwtable {
  call void @rt_print(i64 100)
  call void @rt_collect()
  ret void
}

define void @leave() uwtable {
  call void @rt_print(i64 200)
  call void @rt_collect()
  ret void
}

define void @triple(ptr sret([3 x i64]) %result, i8 signext %number) "tenure-native" {
  %wide = sext i8 %number to i64
  store i64 %wide, ptr %result
  ret void
}

define void @throws(REF %box) gc "s" {
  %exception = call ptr @__cxa_allocate_exception(i64 4)
  call void @__cxa_throw(ptr %exception, ptr @_ZTIi, ptr null)
  call void @show(REF %box)
  ret void
}

define i32 @main() gc "s" personality ptr @__gxx_personality_v0 {
entry:
  %result = alloca [3 x i64]
  %box = call REF @box(i64 7)
  %length = invoke i32 (ptr, i64, ptr, ...) @snprintf(ptr null, i64 0, ptr @format, i64 123, double 45.0)
      to label %formatted unwind label %wrong
formatted:
  %wide = zext i32 %length to i64
  call void @rt_print(i64 %wide)
  call void @triple(ptr sret([3 x i64]) %result, i8 signext -3)
  %first = load i64, ptr %result
  call void @rt_print(i64 %first)
  invoke void @throws(REF %box) to label %missed unwind label %through
through:
  %passed = landingpad { ptr, i32 } catch ptr null
  %thrown = extractvalue { ptr, i32 } %passed, 0
  call ptr @__cxa_begin_catch(ptr %thrown)
  call void @__cxa_end_catch()
  call void @show(REF %box)
  %exception = call ptr @__cxa_allocate_exception(i64 4)
  invoke void @__cxa_throw(ptr %exception, ptr @_ZTIi, ptr null) to label %missed unwind label %caught
caught:
  %direct = landingpad { ptr, i32 } catch ptr null
  call void @rt_collect()
  call void @show(REF %box)
  ret i32 0
wrong:
  %other = landingpad { ptr, i32 } catch ptr null
  br label %missed
missed:
  ret i32 1
}
