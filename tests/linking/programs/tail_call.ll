; The tail call in @small moves the return address, so the frame of @big does not start at the stack
; pointer of those who call @small. Their frames are plain, realigned, and without a stack map.
define tailcc i64 @big(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, i64 %h, i64 %i, i64 %j, i64 %k, i64 %l) noinline gc "statepoint-example" {
  call void @tenure_collect()
  ret i64 %l
}

define tailcc i64 @small(i64 %n) noinline uwtable {
  %r = tail call tailcc i64 @big(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 %n)
  ret i64 %r
}

define void @realigned(ptr addrspace(1) %box) noinline gc "statepoint-example" {
  %wide = alloca i64, align 128
  store volatile i64 1, ptr %wide
  %r = call tailcc i64 @small(i64 3)
  %n = load i64, ptr addrspace(1) %box
  %sum = add i64 %n, %r
  call void @tenure_print(i64 %sum)
  ret void
}

define void @unmanaged() noinline uwtable {
  %r = call tailcc i64 @small(i64 4)
  call void @tenure_print(i64 %r)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %box = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8)
  store i64 40, ptr addrspace(1) %box
  %r = call tailcc i64 @small(i64 2)
  %n = load i64, ptr addrspace(1) %box
  %sum = add i64 %n, %r
  call void @tenure_print(i64 %sum)
  call void @unmanaged()
  call void @realigned(ptr addrspace(1) %box)
  ret i32 0
}
