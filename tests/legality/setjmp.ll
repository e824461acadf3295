; References across a call that returns twice.

define ptr addrspace(1) @in_a_value(ptr addrspace(1) %p, ptr %buffer) gc "strict" {
  %code = call i32 @save(ptr %buffer) ; error: live-across-setjmp
  call void @collect()
  ret ptr addrspace(1) %p
}

define ptr addrspace(1) @in_a_promotable_slot(ptr addrspace(1) %p, ptr %buffer) gc "strict" {
  %slot = alloca ptr addrspace(1)
  store ptr addrspace(1) %p, ptr %slot
  %code = call i32 @save(ptr %buffer) ; error: live-across-setjmp
  call void @collect()
  %again = load ptr addrspace(1), ptr %slot
  ret ptr addrspace(1) %again
}

define ptr addrspace(1) @in_a_volatile_slot(ptr addrspace(1) %p, ptr %buffer) gc "strict" {
  %slot = alloca ptr addrspace(1)
  store volatile ptr addrspace(1) %p, ptr %slot
  %code = call i32 @save(ptr %buffer)
  call void @collect()
  %again = load volatile ptr addrspace(1), ptr %slot
  ret ptr addrspace(1) %again
}

define ptr addrspace(1) @made_afterwards(ptr %buffer) gc "strict" {
  %code = call i32 @save(ptr %buffer)
  %p = call ptr addrspace(1) @make()
  call void @collect()
  ret ptr addrspace(1) %p
}

declare i32 @save(ptr) returns_twice "gc-leaf-function"

declare void @collect()
declare ptr addrspace(1) @make()
