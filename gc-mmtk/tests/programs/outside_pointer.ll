; Sums an element of an array whose first index is far from 0, while another thread collects. The
; loop has no safepoint, and its pointer lies outside the object. Prints the number of wrong reads.
declare ptr addrspace(1) @tenure_alloc(i64, i64)
declare void @tenure_print(i64)
declare i64 @tenure_collections()
declare ptr @tenure_spawn(ptr, i64)
declare i64 @tenure_join(ptr)

@stop = global i64 0
@made = global i64 0
@low = global i64 100000000
@index = global i64 100000002

define i64 @churn(i64 %unused) gc "mmtk" {
entry:
  br label %loop
loop:
  %array = call ptr addrspace(1) @tenure_alloc(i64 0, i64 64)
  %before = atomicrmw add ptr @made, i64 1 monotonic
  %stop = load atomic i64, ptr @stop monotonic, align 8
  %go = icmp eq i64 %stop, 0
  br i1 %go, label %loop, label %done
done:
  ret i64 0
}

define ptr addrspace(1) @make() noinline gc "mmtk" {
  %array = call ptr addrspace(1) @tenure_alloc(i64 0, i64 64)
  %element = getelementptr i64, ptr addrspace(1) %array, i64 2
  store i64 1, ptr addrspace(1) %element
  ret ptr addrspace(1) %array
}

; Overwrites dead stack and registers, where a conservative collector could find the array by luck.
define void @scrub() noinline "gc-leaf-function" "zero-call-used-regs"="all-gpr" {
  %junk = alloca [512 x i64]
  call void @llvm.memset.p0.i64(ptr %junk, i8 0, i64 4096, i1 true)
  ret void
}

define i64 @wrong_reads() noinline gc "mmtk" {
entry:
  store atomic i64 0, ptr @made monotonic, align 8
  %array = call ptr addrspace(1) @make()
  %low = load volatile i64, ptr @low
  %back = sub i64 0, %low
  %origin = getelementptr i64, ptr addrspace(1) %array, i64 %back
  call void @scrub()
  br label %loop
loop:
  %wrong = phi i64 [ 0, %entry ], [ %wrong.next, %loop ]
  %index = load volatile i64, ptr @index
  %element = getelementptr i64, ptr addrspace(1) %origin, i64 %index
  %value = load volatile i64, ptr addrspace(1) %element
  %differs = xor i64 %value, 1
  %wrong.next = add i64 %wrong, %differs
  %made = load atomic i64, ptr @made monotonic, align 8
  %more = icmp ult i64 %made, 1000000
  br i1 %more, label %loop, label %done
done:
  ret i64 %wrong.next
}

; A stray word may keep any one array alive, so it tries several.
define i32 @main() gc "mmtk" {
entry:
  %thread = call ptr @tenure_spawn(ptr @churn, i64 0)
  br label %loop
loop:
  %round = phi i64 [ 0, %entry ], [ %next, %loop ]
  %so.far = phi i64 [ 0, %entry ], [ %wrong, %loop ]
  %now = call i64 @wrong_reads()
  %wrong = add i64 %so.far, %now
  %next = add i64 %round, 1
  %more = icmp ult i64 %next, 5
  br i1 %more, label %loop, label %done
done:
  store atomic i64 1, ptr @stop monotonic, align 8
  %result = call i64 @tenure_join(ptr %thread)
  call void @tenure_print(i64 %wrong)
  %collections = call i64 @tenure_collections()
  call void @tenure_print(i64 %collections)
  ret i32 0
}

declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
