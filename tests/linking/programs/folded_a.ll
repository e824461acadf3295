; folded_a.ll and folded_b.ll have the same machine code, which a linker may fold, and different roots.
declare void @fill(ptr, ptr) "gc-leaf-function"
declare void @show(ptr, ptr) "gc-leaf-function"

define hidden void @a(ptr %how) unnamed_addr noinline gc "statepoint-example" {
  %record = alloca { ptr addrspace(1), i64 }
  store { ptr addrspace(1), i64 } zeroinitializer, ptr %record
  call void @fill(ptr %record, ptr %how)
  call void @tenure_collect()
  call void @show(ptr %record, ptr %how)
  ret void
}
