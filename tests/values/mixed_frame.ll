; Values and raw pointers share a frame. A number has the very bits of an object's address, and must stay.
; gc: mixed
declare ptr addrspace(1) @tenure_alloc(i64, i64)
declare void @tenure_collect()
declare void @tenure_print(i64)
declare i64 @tenure.address(ptr addrspace(1))

@kept = global { ptr addrspace(2), ptr addrspace(1) } zeroinitializer

define ptr addrspace(2) @box(i64 %n) noinline gc "mixed" {
  %object = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8)
  store i64 %n, ptr addrspace(1) %object
  %bits = ptrtoint ptr addrspace(1) %object to i64
  %tagged = or i64 %bits, u0xfffc000000000000
  %value = inttoptr i64 %tagged to ptr addrspace(2)
  call void @tenure_collect()
  ret ptr addrspace(2) %value
}

define void @show(ptr addrspace(2) %value) noinline gc "mixed" {
  %bits = ptrtoint ptr addrspace(2) %value to i64
  %address = and i64 %bits, u0x0000ffffffffffff
  %object = inttoptr i64 %address to ptr addrspace(1)
  call void @tenure_collect()
  %n = load i64, ptr addrspace(1) %object
  call void @tenure_print(i64 %n)
  ret void
}

define i1 @survives(ptr addrspace(2) %number, i64 %bits, ptr addrspace(1) %object, ptr addrspace(2) %value) noinline gc "mixed" {
  %both = alloca { ptr addrspace(1), ptr addrspace(2) }
  %second = getelementptr ptr, ptr %both, i64 1
  store volatile ptr addrspace(1) %object, ptr %both
  store volatile ptr addrspace(2) %number, ptr %second
  store volatile ptr addrspace(2) %number, ptr @kept
  call void @show(ptr addrspace(2) %value)
  call void @show(ptr addrspace(2) %value)
  %n = load i64, ptr addrspace(1) %object
  call void @tenure_print(i64 %n)
  %in.frame = load volatile ptr addrspace(2), ptr %second
  %in.global = load volatile ptr addrspace(2), ptr @kept
  %now = ptrtoint ptr addrspace(2) %number to i64
  %a = icmp eq i64 %now, %bits
  %b = icmp eq ptr addrspace(2) %in.frame, %number
  %c = icmp eq ptr addrspace(2) %in.global, %number
  %ab = and i1 %a, %b
  %all = and i1 %ab, %c
  ret i1 %all
}

define i32 @main() gc "mixed" {
  %value = call ptr addrspace(2) @box(i64 5)
  %object = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8)
  store i64 7, ptr addrspace(1) %object
  %bits = call i64 @tenure.address(ptr addrspace(1) %object)
  %number = inttoptr i64 %bits to ptr addrspace(2)
  %same = call i1 @survives(ptr addrspace(2) %number, i64 %bits, ptr addrspace(1) %object, ptr addrspace(2) %value)
  %flag = zext i1 %same to i64
  call void @tenure_print(i64 %flag)
  ret i32 0
}
