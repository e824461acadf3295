; Makes a reference of a stack object through an integer, and holds it across a collection.
; runs: statepoint slots shadow
declare ptr addrspace(1) @rt_alloc(i64, i64)
declare void @rt_collect()
declare void @rt_print(i64) "gc-leaf-function"
define i32 @main() gc "statepoint-example" {
  %a = alloca i64
  store i64 123456, ptr %a
  %i = ptrtoint ptr %a to i64
  %r = inttoptr i64 %i to ptr addrspace(1)
  call void @rt_collect()
  %x = load volatile i64, ptr addrspace(1) %r
  call void @rt_print(i64 %x)
  ret i32 0
}
