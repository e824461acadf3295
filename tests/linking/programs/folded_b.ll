; folded_a.ll and folded_b.ll have the same machine code, which a linker may fold, and different roots.
declare void @fill(ptr, ptr) "gc-leaf-function"
declare void @show(ptr, ptr) "gc-leaf-function"

define hidden void @b(ptr %how) unnamed_addr noinline gc "statepoint-example" {
  %record = alloca { i64, ptr addrspace(1) }
  store { i64, ptr addrspace(1) } zeroinitializer, ptr %record
  call void @fill(ptr %record, ptr %how)
  call void @tenure_collect()
  call void @show(ptr %record, ptr %how)
  ret void
}
