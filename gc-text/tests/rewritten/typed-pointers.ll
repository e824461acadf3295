%link = type i8*
%node = type { %node addrspace(1)*, void (%node*)*, [2 x %later]*, %later }
%later = type { %link }

@root = global %node addrspace(1)* null
@bytes = alias i8, bitcast (%node addrspace(1)** @root to i8*)

declare void @llvm.memset.p0i8.i64(i8*, i8, i64, i1)
declare void @take(i8*)

define i8 addrspace(1)* @f(%node addrspace(1)* %n, %node* byval(%node) %copy) {
  call void bitcast (void (i8*)* @take to void (%node*)*)(%node* %copy)
  call void @llvm.memset.p0i8.i64(i8* @bytes, i8 0, i64 8, i1 false)
  %raw = bitcast %node addrspace(1)* %n to i8 addrspace(1)*
  ret i8 addrspace(1)* %raw
}
