; run: lower
declare ptr addrspace(1) @new()
declare void @collect()

; [generational null] @before( .. store .. @after(
; [fresh] 0 call void
define void @initialises(ptr addrspace(1) %value) gc "plain" {
  %object = call ptr addrspace(1) @new()
  store ptr addrspace(1) %value, ptr addrspace(1) %object
  ret void
}

; [fresh] @before( .. store .. @after(
define void @may_be_old_on_one_path(ptr addrspace(1) %value, i1 %test) gc "plain" {
entry:
  %object = call ptr addrspace(1) @new()
  br i1 %test, label %wait, label %write
wait:
  call void @collect()
  br label %write
write:
  store ptr addrspace(1) %value, ptr addrspace(1) %object
  ret void
}

; [generational fresh null] 1 @before(
; [generational fresh] 1 @after(
; [null] 0 @after(
define void @clears(ptr addrspace(1) %object) gc "plain" {
  store ptr addrspace(1) null, ptr addrspace(1) %object
  ret void
}
