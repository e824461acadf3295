; Odd integers, with a test of the argument's tag and no other check.
define weak void @type_error() cold {
  ret void
}

define ptr addrspace(1) @fib(ptr addrspace(1) %n) {
  %bits = ptrtoint ptr addrspace(1) %n to i64
  %is.number = trunc i64 %bits to i1
  br i1 %is.number, label %number, label %error
number:
  %small = icmp slt i64 %bits, 5
  br i1 %small, label %base, label %step
base:
  ret ptr addrspace(1) %n
step:
  %m1 = sub i64 %bits, 2
  %n1 = inttoptr i64 %m1 to ptr addrspace(1)
  %a = call ptr addrspace(1) @fib(ptr addrspace(1) %n1)
  %m2 = sub i64 %bits, 4
  %n2 = inttoptr i64 %m2 to ptr addrspace(1)
  %b = call ptr addrspace(1) @fib(ptr addrspace(1) %n2)
  %x = ptrtoint ptr addrspace(1) %a to i64
  %y = ptrtoint ptr addrspace(1) %b to i64
  %s = add i64 %x, %y
  %t = sub i64 %s, 1
  %r = inttoptr i64 %t to ptr addrspace(1)
  ret ptr addrspace(1) %r
error:
  call void @type_error()
  unreachable
}

define i32 @main() {
  %result = call ptr addrspace(1) @fib(ptr addrspace(1) inttoptr (i64 77 to ptr addrspace(1)))
  %wrong = icmp ne ptr addrspace(1) %result, inttoptr (i64 78176339 to ptr addrspace(1))
  %status = zext i1 %wrong to i32
  ret i32 %status
}
