; Each `@case.*` takes over 200,000 steps in a way of its own. None has a poll in the source.

declare ptr addrspace(1) @new()
declare i32 @_setjmp(ptr) returns_twice
declare void @_longjmp(ptr, i32) noreturn
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr) noreturn
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()
declare i32 @__gxx_personality_v0(...)
@_ZTIl = external constant ptr

define internal i64 @step() gc "timed" {
  %old = load i64, ptr @steps
  %new = add i64 %old, 1
  store i64 %new, ptr @steps
  ret i64 %new
}

define internal void @tree(i64 %depth, ptr %self) gc "timed" {
entry:
  call i64 @step()
  %below = sub i64 %depth, 1
  switch i64 %depth, label %inner [ i64 0, label %done ]
inner:
  %odd = trunc i64 %depth to i1
  br i1 %odd, label %direct, label %indirect
direct:
  call void @relay(i64 %below)
  call void @relay(i64 %below)
  br label %done
indirect:
  call void %self(i64 %below, ptr %self)
  call void %self(i64 %below, ptr %self)
  br label %done
done:
  ret void
}

define internal void @relay(i64 %depth) gc "timed" {
  call void @tree(i64 %depth, ptr @tree)
  ret void
}

define void @case.tree() gc "timed" {
  call void @relay(i64 17)
  ret void
}

; Only the root allocates, so its allocation cannot stand for the polls of the others.
define internal void @seldom_allocates(i64 %depth) gc "timed" {
entry:
  call i64 @step()
  %bottom = icmp eq i64 %depth, 0
  br i1 %bottom, label %done, label %inner
inner:
  %below = sub i64 %depth, 1
  call void @seldom_allocates(i64 %below)
  call void @seldom_allocates(i64 %below)
  %top = icmp eq i64 %depth, 17
  br i1 %top, label %allocate, label %done
allocate:
  call ptr addrspace(1) @new()
  br label %done
done:
  ret void
}

define void @case.seldom_allocates() gc "timed" {
  call void @seldom_allocates(i64 17)
  ret void
}

define internal void @allocates_last(i64 %depth) gc "timed" {
entry:
  call i64 @step()
  %bottom = icmp eq i64 %depth, 0
  br i1 %bottom, label %done, label %inner
inner:
  %below = sub i64 %depth, 1
  call void @allocates_last(i64 %below)
  call void @allocates_last(i64 %below)
  call ptr addrspace(1) @new()
  br label %done
done:
  ret void
}

define void @case.allocates_last() gc "timed" {
  call void @allocates_last(i64 17)
  ret void
}

define void @case.tail_calls() gc "timed" {
entry:
  %count = call i64 @step()
  %more = icmp ult i64 %count, 250000
  br i1 %more, label %again, label %done
again:
  musttail call void @case.tail_calls()
  ret void
done:
  ret void
}

; Every call throws, so the allocation is never reached.
define internal void @throws(i64 %depth) gc "timed" personality ptr @__gxx_personality_v0 {
entry:
  call void @steps.64()
  %bottom = icmp eq i64 %depth, 0
  br i1 %bottom, label %throw, label %inner
throw:
  %exception = call ptr @__cxa_allocate_exception(i64 8)
  call void @__cxa_throw(ptr %exception, ptr @_ZTIl, ptr null)
  unreachable
inner:
  %below = sub i64 %depth, 1
  invoke void @throws(i64 %below) to label %allocate unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } catch ptr null
  %object = extractvalue { ptr, i32 } %caught, 0
  call ptr @__cxa_begin_catch(ptr %object)
  call void @__cxa_end_catch()
  call void @throws(i64 %below)
  br label %allocate
allocate:
  call ptr addrspace(1) @new()
  ret void
}

define void @case.exceptions() gc "timed" personality ptr @__gxx_personality_v0 {
entry:
  invoke void @throws(i64 11) to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } catch ptr null
  br label %done
done:
  ret void
}

define void @case.longjmp() gc "timed" {
entry:
  %buffer = alloca [64 x i64], align 16
  call i32 @_setjmp(ptr %buffer)
  %count = call i64 @step()
  %more = icmp ult i64 %count, 250000
  br i1 %more, label %again, label %done
again:
  call void @_longjmp(ptr %buffer, i32 1)
  unreachable
done:
  ret void
}

; Each loop is too short for a poll, and nothing recurses.
define internal void @repeat(ptr %action) gc "timed" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void %action()
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 64
  br i1 %more, label %loop, label %done
done:
  ret void
}

define internal void @steps.64() gc "timed" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call i64 @step()
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 64
  br i1 %more, label %loop, label %done
done:
  ret void
}

define internal void @steps.4096() gc "timed" {
  call void @repeat(ptr @steps.64)
  ret void
}

define void @case.short_loops() gc "timed" {
  call void @repeat(ptr @steps.4096)
  ret void
}
