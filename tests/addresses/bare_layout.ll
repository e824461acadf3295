; Under this layout an i64 is aligned to 4 bytes, but llc puts it at 8.
target datalayout = "ni:1"

define i64 @second(ptr addrspace(1) %object) gc "c" {
  %field = getelementptr { i32, i64 }, ptr addrspace(1) %object, i64 0, i32 1
  %value = load i64, ptr addrspace(1) %field
  ret i64 %value
}
