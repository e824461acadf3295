; Makes bases of raw addresses, and uses them only in a branch after a collection, where `opt` would make them.
; runs: statepoint shadow protected
declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"
declare i64 @tenure.address(ptr addrspace(1))
@taken = global i1 true

define i64 @address_of(ptr addrspace(1) %object) noinline {
  %bits = call i64 @tenure.address(ptr addrspace(1) %object)
  ret i64 %bits
}

define i32 @main() gc "statepoint-example" {
entry:
  %object = call ptr addrspace(1) @rt_alloc(i64 0, i64 8)
  store i64 42, ptr addrspace(1) %object
  %bits = call i64 @address_of(ptr addrspace(1) %object)
  %base = inttoptr i64 %bits to ptr addrspace(1)
  %raw = inttoptr i64 %bits to ptr
  %cast = addrspacecast ptr %raw to ptr addrspace(1)
  %own = ptrtoint ptr addrspace(1) %object to i64
  %words = udiv i64 %own, 8
  %rounded = mul i64 %words, 8
  %aligned = inttoptr i64 %rounded to ptr addrspace(1)
  call void @rt_collect()
  %is_taken = load volatile i1, ptr @taken
  br i1 %is_taken, label %read, label %done
read:
  %first = load i64, ptr addrspace(1) %base
  call void @rt_print(i64 %first)
  %second = load i64, ptr addrspace(1) %cast
  call void @rt_print(i64 %second)
  %third = load i64, ptr addrspace(1) %aligned
  call void @rt_print(i64 %third)
  br label %done
done:
  ret i32 0
}
