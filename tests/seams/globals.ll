; The runtimes of all three ready-made strategies print what they are told.
@current = global REF null
@table = global [2 x REF] zeroinitializer
@gc_marking = global i8 1
@gc_card_table = global ptr null
@gc_bad_mask = global i64 -1

define void @gc_satb_enqueue(REF %old) "gc-leaf-function" {
  call void @show(REF %old)
  ret void
}

define void @gc_satb_enqueue_range(REF %object, REF %start, i64 %bytes) "gc-leaf-function" {
  call void @show(REF %object)
  call void @rt_print(i64 %bytes)
  ret void
}

define REF @gc_load_slow(REF %slot, REF %value) "gc-leaf-function" {
  %held = load REF, REF %slot
  call void @show(REF %held)
  ret REF %value
}

define void @clear(ptr %slot) gc "s" {
  store REF null, ptr %slot
  ret void
}

define i32 @main() gc "s" {
  %local = alloca REF
  %second = getelementptr REF, ptr @table, i64 1
  %one = call REF @box(i64 1)
  %two = call REF @box(i64 2)
  store REF %one, ptr @current
  store REF %two, ptr %second
  store volatile REF %one, ptr %local
  store volatile REF %two, ptr %local
  call void @rt_collect()
  %a = load REF, ptr @current
  %b = load REF, ptr %second
  %c = load volatile REF, ptr %local
  store REF %b, ptr @current
  store REF %a, ptr %second
  call void @clear(ptr @current)
  call void @rt_print(i64 99)
  ret i32 0
}
