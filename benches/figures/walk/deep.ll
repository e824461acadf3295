; Two functions call each other until the stack is deep. Each holds two references: one function by
; relocates, and the other in slots.
declare void @bottom()
declare void @idle()
declare void @use(ptr addrspace(1), ptr addrspace(1)) "gc-leaf-function"

define void @descend(i64 %depth, ptr addrspace(1) %a, ptr addrspace(1) %b) gc "statepoint-example" {
  call void @descend_in_slots(i64 %depth, ptr addrspace(1) %b, ptr addrspace(1) %a)
  call void @use(ptr addrspace(1) %a, ptr addrspace(1) %b)
  ret void
}

define void @descend_in_slots(i64 %depth, ptr addrspace(1) %a, ptr addrspace(1) %b) gc "statepoint-example" {
  call void @idle()
  %rest = sub i64 %depth, 2
  %is_deep = icmp eq i64 %rest, 0
  br i1 %is_deep, label %walk, label %deeper
deeper:
  call void @descend(i64 %rest, ptr addrspace(1) %a, ptr addrspace(1) %b)
  br label %done
walk:
  call void @bottom()
  br label %done
done:
  call void @use(ptr addrspace(1) %a, ptr addrspace(1) %b)
  ret void
}
