; What a leaf of the module does with an interior pointer or a raw address counts for its caller.

@kept = global ptr addrspace(1) null
@raw = global ptr null

define internal i64 @read(ptr addrspace(1) %at) gc "strict" {
  %n = load i64, ptr addrspace(1) %at
  ret i64 %n
}

define internal void @keep(ptr addrspace(1) %at) gc "strict" {
  %local = alloca ptr addrspace(1)
  store ptr addrspace(1) %at, ptr %local
  %again = load ptr addrspace(1), ptr %local
  store ptr addrspace(1) %again, ptr @kept
  ret void
}

define internal void @hand_on(ptr addrspace(1) %at, i1 %again) gc "strict" {
entry:
  br i1 %again, label %more, label %done
more:
  call void @hand_on(ptr addrspace(1) %at, i1 false)
  ret void
done:
  call void @keep(ptr addrspace(1) %at)
  ret void
}

define internal void @keep_raw(ptr %at) {
  store ptr %at, ptr @raw
  ret void
}

define internal ptr addrspace(1) @either(i1 %first, ptr addrspace(1) %a, ptr addrspace(1) %b) gc "strict" {
  %chosen = select i1 %first, ptr addrspace(1) %a, ptr addrspace(1) %b
  ret ptr addrspace(1) %chosen
}

define void @passes(ptr addrspace(1) %p) gc "strict" {
  %field = getelementptr i8, ptr addrspace(1) %p, i64 8
  %n = call i64 @read(ptr addrspace(1) %field)
  call void @hand_on(ptr addrspace(1) %p, i1 true)
  call void @hand_on(ptr addrspace(1) %field, i1 true) ; error: interior-pointer
  %bytes = addrspacecast ptr addrspace(1) %p to ptr
  call void @keep_raw(ptr %bytes) ; error: hidden-reference
  ret void
}

define i64 @gets_back(ptr addrspace(1) %p, ptr addrspace(1) %q, i1 %first) gc "strict" {
  %field = getelementptr i8, ptr addrspace(1) %p, i64 8
  %base = call ptr addrspace(1) @either(i1 %first, ptr addrspace(1) %p, ptr addrspace(1) %q)
  %maybe = call ptr addrspace(1) @either(i1 %first, ptr addrspace(1) %field, ptr addrspace(1) %q) ; error: hidden-reference
  call void @collect()
  store i64 0, ptr addrspace(1) %base
  %n = load i64, ptr addrspace(1) %maybe
  ret i64 %n
}

declare void @collect()

define ptr addrspace(1) @this_or_its_field(ptr addrspace(1) %this, i1 %other) gc "strict" {
  %field = load ptr addrspace(1), ptr addrspace(1) %this
  %either = select i1 %other, ptr addrspace(1) %field, ptr addrspace(1) %this
  ret ptr addrspace(1) %either
}

define ptr addrspace(1) @just_this(ptr addrspace(1) %this) gc "strict" {
  ret ptr addrspace(1) %this
}

define void @chooses_among_bases(ptr addrspace(1) %a, ptr addrspace(1) %b, i1 %test) gc "strict" {
  %same = call ptr addrspace(1) @just_this(ptr addrspace(1) %a)
  %one = select i1 %test, ptr addrspace(1) %same, ptr addrspace(1) %b
  %base = call ptr addrspace(1) @this_or_its_field(ptr addrspace(1) %one, i1 %test)
  store ptr addrspace(1) %base, ptr addrspace(1) %b
  %inside = getelementptr i8, ptr addrspace(1) %a, i64 8
  %still = call ptr addrspace(1) @just_this(ptr addrspace(1) %inside)
  %other = select i1 %test, ptr addrspace(1) %still, ptr addrspace(1) %b
  %place = call ptr addrspace(1) @this_or_its_field(ptr addrspace(1) %other, i1 %test)
  store ptr addrspace(1) %place, ptr addrspace(1) %b ; error: interior-pointer
  ret void
}
