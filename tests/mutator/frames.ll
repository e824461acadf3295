target triple = "x86_64-unknown-linux-gnu"

declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) nounwind "gc-leaf-function"
declare ptr @__cxa_allocate_exception(i64) "gc-leaf-function"
declare void @__cxa_throw(ptr, ptr, ptr) noreturn
declare i32 @__gxx_personality_v0(...)
@_ZTIl = external constant ptr
@llvm_gc_root_chain = external thread_local(initialexec) global ptr

; Prints whether any frame is linked.
define void @show() noinline nounwind "gc-leaf-function" {
  %newest = load volatile ptr, ptr @llvm_gc_root_chain
  %linked = icmp ne ptr %newest, null
  %number = zext i1 %linked to i64
  call void @rt_print(i64 %number)
  ret void
}

define ptr addrspace(1) @seven() noinline gc "shadow" {
  %box = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 7, ptr addrspace(1) %box
  ret ptr addrspace(1) %box
}

define void @show_and_collect() noinline gc "shadow" {
  call void @show()
  call void @rt_collect()
  ret void
}

define void @branches(ptr addrspace(1) %box, i64 %paths) noinline gc "shadow" {
entry:
  call void @show()
  switch i64 %paths, label %first [ i64 0, label %done
                                    i64 3, label %done ]
first:
  call void @show_and_collect()
  %both = icmp eq i64 %paths, 2
  br i1 %both, label %second, label %print
second:
  call void @show_and_collect()
  br label %print
print:
  %number = load i64, ptr addrspace(1) %box
  call void @rt_print(i64 %number)
  br label %done
done:
  call void @show_and_collect()
  ret void
}

define void @loops(ptr addrspace(1) %box) noinline gc "shadow" {
entry:
  br label %loop
loop:
  %last = phi i1 [ false, %entry ], [ true, %latch ]
  br i1 %last, label %seldom, label %latch
seldom:
  call void @rt_collect() cold
  br label %latch
latch:
  call void @show()
  br i1 %last, label %done, label %loop
done:
  %number = load i64, ptr addrspace(1) %box
  call void @rt_print(i64 %number)
  ret void
}

define void @throw() noinline gc "shadow" {
  call void @rt_collect()
  %exception = call ptr @__cxa_allocate_exception(i64 8)
  call void @__cxa_throw(ptr %exception, ptr @_ZTIl, ptr null)
  unreachable
}

define i64 @throws(ptr addrspace(1) %box, i1 %early) noinline gc "shadow" {
entry:
  br i1 %early, label %unlinked, label %linked
unlinked:
  call void @throw()
  ret i64 0
linked:
  call void @throw()
  %number = load i64, ptr addrspace(1) %box
  ret i64 %number
}

define void @catches(i1 %early) noinline gc "shadow" personality ptr @__gxx_personality_v0 {
entry:
  %box = call ptr addrspace(1) @seven()
  invoke i64 @throws(ptr addrspace(1) %box, i1 %early) to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } catch ptr null
  call void @show()
  br label %done
done:
  ret void
}

define i32 @main() gc "shadow" {
  %a = call ptr addrspace(1) @seven()
  call void @branches(ptr addrspace(1) %a, i64 0)
  %b = call ptr addrspace(1) @seven()
  call void @branches(ptr addrspace(1) %b, i64 1)
  %c = call ptr addrspace(1) @seven()
  call void @branches(ptr addrspace(1) %c, i64 2)
  %d = call ptr addrspace(1) @seven()
  call void @loops(ptr addrspace(1) %d)
  call void @catches(i1 true)
  call void @catches(i1 false)
  ret i32 0
}
