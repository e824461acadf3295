; Keeps references in each place that the walker reads: shadow frames, stack memory of fixed and of
; dynamic size, and globals. Every allocation moves every object.

target triple = "wasm32-unknown-unknown"

%Cell = type { ptr addrspace(3), i32 }

@last = internal global ptr addrspace(3) null
@pairs = internal global [2 x { i32, ptr addrspace(3) }] zeroinitializer

declare ptr addrspace(3) @new_cell()

define internal ptr addrspace(3) @cons(i32 %number, ptr addrspace(3) %rest) noinline gc "web" {
  %cell = call ptr addrspace(3) @new_cell()
  store ptr addrspace(3) %rest, ptr addrspace(3) %cell
  %field = getelementptr %Cell, ptr addrspace(3) %cell, i32 0, i32 1
  store i32 %number, ptr addrspace(3) %field
  ret ptr addrspace(3) %cell
}

; The list 1, 2, ..., count. Each frame holds a cell while the deeper ones allocate.
define internal ptr addrspace(3) @range(i32 %count) noinline gc "web" {
entry:
  %is_empty = icmp eq i32 %count, 0
  br i1 %is_empty, label %empty, label %longer
empty:
  ret ptr addrspace(3) null
longer:
  %cell = call ptr addrspace(3) @cons(i32 0, ptr addrspace(3) null)
  %field = getelementptr %Cell, ptr addrspace(3) %cell, i32 0, i32 1
  %fewer = sub i32 %count, 1
  %rest = call ptr addrspace(3) @range(i32 %fewer)
  store ptr addrspace(3) %rest, ptr addrspace(3) %cell
  store i32 %count, ptr addrspace(3) %field
  ret ptr addrspace(3) %cell
}

define internal i32 @sum(ptr addrspace(3) %list) noinline gc "web" {
entry:
  %is_empty = icmp eq ptr addrspace(3) %list, null
  br i1 %is_empty, label %empty, label %longer
empty:
  ret i32 0
longer:
  %field = getelementptr %Cell, ptr addrspace(3) %list, i32 0, i32 1
  %number = load i32, ptr addrspace(3) %field
  %rest = load ptr addrspace(3), ptr addrspace(3) %list
  %others = call i32 @sum(ptr addrspace(3) %rest)
  %total = add i32 %number, %others
  ret i32 %total
}

; Puts the lists of 1 to `count` numbers into `lists`, and then adds up all their numbers.
define internal i32 @fill_and_sum(ptr %lists, i32 %count) noinline gc "web" {
entry:
  br label %fill
fill:
  %index = phi i32 [ 0, %entry ], [ %next, %fill ]
  %next = add i32 %index, 1
  %list = call ptr addrspace(3) @range(i32 %next)
  %slot = getelementptr { i32, ptr addrspace(3) }, ptr %lists, i32 %index, i32 1
  store ptr addrspace(3) %list, ptr %slot
  %is_full = icmp eq i32 %next, %count
  br i1 %is_full, label %add, label %fill
add:
  %left = phi i32 [ %count, %fill ], [ %fewer, %add ]
  %so_far = phi i32 [ 0, %fill ], [ %total, %add ]
  %fewer = sub i32 %left, 1
  %place = getelementptr { i32, ptr addrspace(3) }, ptr %lists, i32 %fewer, i32 1
  %kept = load ptr addrspace(3), ptr %place
  %part = call i32 @sum(ptr addrspace(3) %kept)
  %total = add i32 %so_far, %part
  %is_done = icmp eq i32 %fewer, 0
  br i1 %is_done, label %done, label %add
done:
  ret i32 %total
}

define i32 @in_frames(i32 %count) gc "web" {
  %list = call ptr addrspace(3) @range(i32 %count)
  %total = call i32 @sum(ptr addrspace(3) %list)
  ret i32 %total
}

define i32 @in_an_array() gc "web" {
  %lists = alloca [4 x { i32, ptr addrspace(3) }]
  %total = call i32 @fill_and_sum(ptr %lists, i32 4)
  ret i32 %total
}

define i32 @in_a_dynamic_array(i32 %count) gc "web" {
  %lists = alloca { i32, ptr addrspace(3) }, i32 %count
  %total = call i32 @fill_and_sum(ptr %lists, i32 %count)
  ret i32 %total
}

define i32 @in_globals(i32 %count) gc "web" {
  %list = call ptr addrspace(3) @range(i32 %count)
  store ptr addrspace(3) %list, ptr @last
  %first = call i32 @fill_and_sum(ptr @pairs, i32 2)
  %kept = load ptr addrspace(3), ptr @last
  %second = call i32 @sum(ptr addrspace(3) %kept)
  %total = add i32 %first, %second
  ret i32 %total
}
