; Keeps an object and a pointer into it across a callback, and returns the word that it points to.
; Tests make copies of this function under other names.
define i64 @hold(ptr addrspace(1) %object, i64 %index, ptr %callback) uwtable gc "statepoint-example" {
  %a = getelementptr i64, ptr addrspace(1) %object, i64 %index
  %b = getelementptr i64, ptr addrspace(1) %a, i64 %index
  ; Three variable steps cost too much to repeat after the call, so this gets a pair of its own.
  %field = getelementptr i64, ptr addrspace(1) %b, i64 %index
  call void %callback()
  %n = load i64, ptr addrspace(1) %field
  ret i64 %n
}
