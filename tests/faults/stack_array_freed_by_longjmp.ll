; `longjmp` frees an array of references, and another frame then keeps numbers in its place.
; runs: statepoint slots shadow protected

@buffer = global [512 x i8] zeroinitializer, align 16
@length = global i64 64
declare i32 @_setjmp(ptr) returns_twice "gc-leaf-function"
declare void @longjmp(ptr, i32) noreturn "gc-leaf-function"
declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"
declare i64 @tenure.address(ptr addrspace(1))

define i64 @count_changed_numbers() noinline gc "statepoint-example" {
entry:
  %numbers = alloca [512 x i64]
  %object = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  %number = call i64 @tenure.address(ptr addrspace(1) %object)
  br label %fill
fill:
  %i = phi i64 [ 0, %entry ], [ %i.next, %fill ]
  %to = getelementptr i64, ptr %numbers, i64 %i
  store volatile i64 %number, ptr %to
  %i.next = add i64 %i, 1
  %is_full = icmp eq i64 %i.next, 512
  br i1 %is_full, label %collect, label %fill
collect:
  call void @rt_collect()
  br label %count
count:
  %j = phi i64 [ 0, %collect ], [ %j.next, %count ]
  %changed = phi i64 [ 0, %collect ], [ %more, %count ]
  %from = getelementptr i64, ptr %numbers, i64 %j
  %now = load volatile i64, ptr %from
  %differs = icmp ne i64 %now, %number
  %one = zext i1 %differs to i64
  %more = add i64 %changed, %one
  %j.next = add i64 %j, 1
  %is_done = icmp eq i64 %j.next, 512
  br i1 %is_done, label %done, label %count
done:
  ret i64 %more
}

define i32 @main() gc "statepoint-example" {
  %code = call i32 @_setjmp(ptr @buffer)
  %has_jumped = icmp ne i32 %code, 0
  br i1 %has_jumped, label %later, label %first
first:
  %length = load volatile i64, ptr @length
  %array = alloca ptr addrspace(1), i64 %length
  store volatile ptr addrspace(1) null, ptr %array
  call void @rt_collect()
  %held = load volatile ptr addrspace(1), ptr %array
  call void @longjmp(ptr @buffer, i32 1)
  unreachable
later:
  %changed = call i64 @count_changed_numbers()
  call void @rt_print(i64 %changed)
  ret i32 0
}
