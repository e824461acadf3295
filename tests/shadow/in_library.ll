; Has floats in registers while it links and unlinks a frame.
target triple = "x86_64-unknown-linux-gnu"

declare double @multiply(double, double) nounwind

define double @add(ptr addrspace(1) %object, double %a, double %b, double %c) nounwind gc "shadow" {
  %product = call double @multiply(double %a, double %b)
  %sum = fadd double %product, %c
  store double %sum, ptr addrspace(1) %object
  ret double %sum
}
