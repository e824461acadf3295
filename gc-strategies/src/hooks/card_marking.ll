; The card of an address is the byte at (table + (address >> shift)).
$table = external global ptr

define void @tenure.card_marking.write($ref %object, $ref %slot, $ref %value) {
$guard  %cards = load ptr, ptr $table
  %address = ptrtoint $ref %slot to i64
  %index = lshr i64 %address, $shift
  %card = getelementptr i8, ptr %cards, i64 %index
  store atomic i8 $dirty, ptr %card unordered, align 1
  ret void
}

define void @tenure.card_marking.copy($ref %object, $ref %destination, i64 %bytes) {
entry:
$guard  %empty = icmp eq i64 %bytes, 0
  br i1 %empty, label %done, label %range
range:
  %cards = load ptr, ptr $table
  %start = ptrtoint $ref %destination to i64
  %end = add i64 %start, %bytes
  %last.byte = sub i64 %end, 1
  %first = lshr i64 %start, $shift
  %last = lshr i64 %last.byte, $shift
  br label %mark
mark:
  %index = phi i64 [ %first, %range ], [ %next, %mark ]
  %card = getelementptr i8, ptr %cards, i64 %index
  store atomic i8 $dirty, ptr %card unordered, align 1
  %next = add i64 %index, 1
  %more = icmp ult i64 %index, %last
  br i1 %more, label %mark, label %done
done:
  ret void
}
