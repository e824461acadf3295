!7 = !{ ! "used" } !3 = !{!"unused"} attributes #9 = { cold } attributes #9 = { align=8 "b"="group" }
define
  { i32 } @"plain"(i32, i32 %named) ; a } in a comment
    nounwind #9 "a"="1" "a"="2" "b"="inline" {
  add i32 %0, u0x10 sub i32 %0, %named call void @later(i8 255, ptr align(8) null)
      nounwind
  br label %4 4: ret { i32 }
     { i32 4294967295 }, !note !7
  uselistorder i32 %0, { 1, 0 }
}
declare ccc void @later(i8, ptr) memory(argmem: ; why
   read) @text = constant [3x i8] c"{;\\"
