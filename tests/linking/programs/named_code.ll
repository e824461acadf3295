; Whatever names the code of a function that a linker may replace. It is linked twice.
$walk = comdat any
$strong = comdat any
@steps = internal global i64 0, comdat($walk)
@targets = internal constant [1 x ptr] [ptr blockaddress(@walk, %there)], comdat($walk)
@stroll = weak_odr hidden alias i64 (), ptr @walk
@pointer = weak global ptr @walk

declare i32 @__gcc_personality_v0(...)

define linkonce_odr hidden i64 @walk() alwaysinline comdat align 16 gc "statepoint-example" personality ptr @__gcc_personality_v0 {
  %box = call ptr addrspace(1) @tenure_alloc(i64 0, i64 8)
  %target = load volatile ptr, ptr @targets
  indirectbr ptr %target, [label %there]
there:
  %before = atomicrmw add ptr @steps, i64 1 monotonic
  store i64 %before, ptr addrspace(1) %box
  call void @tenure_collect()
  %n = load i64, ptr addrspace(1) %box
  ret i64 %n
}

define i64 @strong() comdat gc "statepoint-example" {
  %n = call i64 @stroll()
  call void @tenure_collect()
  ret i64 %n
}

define weak i32 @main() gc "statepoint-example" {
  %zero = call i64 @walk()
  call void @tenure_print(i64 %zero)
  %one = call i64 @strong()
  call void @tenure_print(i64 %one)
  %function = load ptr, ptr @pointer
  %two = call i64 %function()
  call void @tenure_print(i64 %two)
  ret i32 0
}
