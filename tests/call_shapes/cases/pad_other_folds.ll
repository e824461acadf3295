; More references that llc may fold to constants are live into token landing pads.
declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"

@_ZTIl = external constant ptr
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception(i64) "gc-leaf-function"
declare void @__cxa_throw(ptr, ptr, ptr) noreturn "gc-leaf-function"

define void @fail() noinline gc "statepoint-example" {
  call void @rt_collect()
  %exception = call ptr @__cxa_allocate_exception(i64 8)
  call void @__cxa_throw(ptr %exception, ptr @_ZTIl, ptr null)
  unreachable
}

declare i1 @llvm.is.constant.i64(i64)
declare i64 @llvm.ctpop.i64(i64)
@four = constant ptr addrspace(1) inttoptr (i64 4 to ptr addrspace(1))

define void @difference(ptr addrspace(1) %p, i64 %n) noinline gc "statepoint-example" personality ptr @__gxx_personality_v0 {
entry:
  %zero = sub i64 %n, %n
  %tagged = or i64 %zero, 1
  %value = inttoptr i64 %tagged to ptr addrspace(1)
  invoke void @fail() to label %ok unwind label %pad
ok:
  ret void
pad:
  %caught = landingpad token catch ptr null
  %bits = ptrtoint ptr addrspace(1) %value to i64
  call void @rt_print(i64 %bits)
  ret void
}

define void @decided_branch(ptr addrspace(1) %p, i64 %n) noinline gc "statepoint-example" personality ptr @__gxx_personality_v0 {
entry:
  %known = call i1 @llvm.is.constant.i64(i64 4)
  br i1 %known, label %join, label %other
other:
  br label %join
join:
  %value = phi ptr addrspace(1) [ inttoptr (i64 2 to ptr addrspace(1)), %entry ], [ %p, %other ]
  invoke void @fail() to label %ok unwind label %pad
ok:
  ret void
pad:
  %caught = landingpad token catch ptr null
  %bits = ptrtoint ptr addrspace(1) %value to i64
  call void @rt_print(i64 %bits)
  ret void
}

define void @frozen(ptr addrspace(1) %p, i64 %n) noinline gc "statepoint-example" personality ptr @__gxx_personality_v0 {
entry:
  %small = call i64 @llvm.ctpop.i64(i64 7)
  %tagged = inttoptr i64 %small to ptr addrspace(1)
  %value = freeze ptr addrspace(1) %tagged
  invoke void @fail() to label %ok unwind label %pad
ok:
  ret void
pad:
  %caught = landingpad token catch ptr null
  %bits = ptrtoint ptr addrspace(1) %value to i64
  call void @rt_print(i64 %bits)
  ret void
}

define void @constant_memory(ptr addrspace(1) %p, i64 %n) noinline gc "statepoint-example" personality ptr @__gxx_personality_v0 {
entry:
  %value = load ptr addrspace(1), ptr @four
  invoke void @fail() to label %ok unwind label %pad
ok:
  ret void
pad:
  %caught = landingpad token catch ptr null
  %bits = ptrtoint ptr addrspace(1) %value to i64
  call void @rt_print(i64 %bits)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %p = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  call void @difference(ptr addrspace(1) %p, i64 77)
  call void @decided_branch(ptr addrspace(1) %p, i64 77)
  call void @frozen(ptr addrspace(1) %p, i64 77)
  call void @constant_memory(ptr addrspace(1) %p, i64 77)
  ret i32 0
}
