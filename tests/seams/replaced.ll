; The hooks keep each reference one word further on, so an access that they miss shows.
define REF @load(REF %object, REF %slot) {
  %real = getelementptr REF, REF %slot, i64 1
  %value = load REF, REF %real
  ret REF %value
}

define void @store(REF %object, REF %slot, REF %value) {
  %real = getelementptr REF, REF %slot, i64 1
  store REF %value, REF %real
  ret void
}

define REF @exchange(REF %object, REF %slot, REF %value) {
  %real = getelementptr REF, REF %slot, i64 1
  %old = atomicrmw xchg REF %real, REF %value monotonic
  ret REF %old
}

define REF @compare(REF %object, REF %slot, REF %expected, REF %new) {
  %real = getelementptr REF, REF %slot, i64 1
  %outcome = cmpxchg REF %real, REF %expected, REF %new monotonic monotonic
  %found = extractvalue { REF, i1 } %outcome, 0
  ret REF %found
}

define void @try(REF %object, REF %expected, REF %new) gc "s" {
  %outcome = cmpxchg REF %object, REF %expected, REF %new seq_cst seq_cst
  call void @rt_collect()
  %found = extractvalue { REF, i1 } %outcome, 0
  %stored = extractvalue { REF, i1 } %outcome, 1
  call void @flag(i1 %stored)
  call void @show(REF %found)
  ret void
}

define i32 @main() gc "s" {
  %object = call REF @rt_alloc(i64 3, i64 0)
  %seven = call REF @box(i64 7)
  %eight = call REF @box(i64 8)
  store atomic REF %seven, REF %object release, align 8
  %loaded = load REF, REF %object
  %old = atomicrmw xchg REF %object, REF %eight seq_cst
  call void @rt_collect()
  call void @show(REF %loaded)
  call void @show(REF %old)
  call void @try(REF %object, REF %seven, REF null)
  call void @try(REF %object, REF %eight, REF %seven)
  %pair = load <2 x REF>, REF %object, align 8
  call void @rt_collect()
  %first = extractelement <2 x REF> %pair, i32 0
  call void @show(REF %first)
  %untouched = load i64, REF %object
  call void @rt_print(i64 %untouched)
  ret i32 0
}
