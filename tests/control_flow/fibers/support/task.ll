; Holds an object and a pointer into it while it calls back twice, and returns the sum of its two words.
define i64 @task(ptr %allocate, i64 %n, ptr %pause, ptr %data) gc "statepoint" {
  %object = call ptr addrspace(1) %allocate(i64 %n)
  %second = getelementptr i64, ptr addrspace(1) %object, i64 1
  call void %pause(ptr %data)
  %a = load i64, ptr addrspace(1) %object
  call void %pause(ptr %data)
  %b = load i64, ptr addrspace(1) %second
  %sum = add i64 %a, %b
  ret i64 %sum
}
