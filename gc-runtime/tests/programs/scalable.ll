; Frames whose size depends on the length of the processor's vectors. Prints 1 to 3.
declare ptr addrspace(1) @tenure_alloc(i64, i64)
declare void @tenure_collect()
declare void @tenure_print(i64) "gc-leaf-function"

@data = global [64 x i64] zeroinitializer

define ptr addrspace(1) @box(i64 %n) uwtable gc "statepoint-example" {
  %box = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8)
  store i64 %n, ptr addrspace(1) %box
  ret ptr addrspace(1) %box
}

; It takes a vector, so it saves vector registers as well.
define void @foreign(<vscale x 2 x i64> %v) noinline uwtable "target-features"="+sve" {
  call void @inner()
  store volatile <vscale x 2 x i64> %v, ptr @data
  ret void
}

define void @inner() noinline uwtable "target-features"="+sve" "frame-pointer"="all" gc "statepoint-example" {
  %v = load volatile <vscale x 2 x i64>, ptr @data
  %box = call ptr addrspace(1) @box(i64 1)
  call void @tenure_collect()
  store volatile <vscale x 2 x i64> %v, ptr @data
  %n = load i64, ptr addrspace(1) %box
  call void @tenure_print(i64 %n)
  ret void
}

define void @outer() noinline uwtable "target-features"="+sve" "frame-pointer"="all" gc "statepoint-example" {
  %v = load volatile <vscale x 2 x i64>, ptr @data
  %box = call ptr addrspace(1) @box(i64 2)
  call void @foreign(<vscale x 2 x i64> %v)
  store volatile <vscale x 2 x i64> %v, ptr @data
  %n = load i64, ptr addrspace(1) %box
  call void @tenure_print(i64 %n)
  ret void
}

define i32 @main() uwtable gc "statepoint-example" {
  %box = call ptr addrspace(1) @box(i64 3)
  call void @outer()
  %n = load i64, ptr addrspace(1) %box
  call void @tenure_print(i64 %n)
  ret i32 0
}
