; A reference to an object in the frame. tenure cannot tell it from any other, but llc records a frame address.
@address = global i64 0

define internal i64 @read(ptr addrspace(1) %object) noinline gc "statepoint-example" {
  call void @tenure_collect()
  %n = load volatile i64, ptr addrspace(1) %object
  ret i64 %n
}

define i32 @main() gc "statepoint-example" {
  %local = alloca i64
  store i64 123456, ptr %local
  %raw = ptrtoint ptr %local to i64
  store i64 %raw, ptr @address
  %again = load i64, ptr @address
  %object = inttoptr i64 %again to ptr addrspace(1)
  call void @tenure_collect()
  %n = call i64 @read(ptr addrspace(1) %object)
  call void @tenure_print(i64 %n)
  ret i32 0
}
