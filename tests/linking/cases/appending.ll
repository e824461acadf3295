; FILE a.ll
@list = appending global [1 x i8] [i8 1]
@use = global ptr @list
; FILE b.ll
@list = appending global [2 x i8] zeroinitializer
@other = global ptr @list
; FILE c.ll
@list = appending global [1 x i8] c"\03"
; HAS @list = appending global [4 x i8] [i8 1, i8 0, i8 0, i8 3]
; HAS @other = global ptr @list
