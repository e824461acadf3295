@table = constant { [4 x ptr] } zeroinitializer
@inside = global ptr getelementptr inbounds ({ [4 x ptr] }, ptr @table, i32 0, inrange i32 0, i32 2)
@weak = extern_weak global i8
@choice = global i64 select (i1 icmp eq (ptr @weak, ptr null), i64 mul (i64 ptrtoint (ptr @table to i64), i64 3), i64 0)

declare void @f(ptr nocapture, x86_mmx) #0

attributes #0 = { argmemonly readonly }
