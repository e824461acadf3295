; While the collector marks, it is told of each reference that is about to be overwritten.
$marking = external global i8

declare void $enqueue($ref) cold nounwind "gc-leaf-function"
declare void $range($ref, $ref, i64) cold nounwind "gc-leaf-function"

define void @tenure.satb.write($ref %object, $ref %slot, $ref %value) {
entry:
  %flag = load atomic i8, ptr $marking monotonic, align 1
  %idle = icmp eq i8 %flag, 0
  br i1 %idle, label %done, label %marking
marking:
  %old = load $ref, $ref %slot
  %empty = icmp eq $ref %old, null
  br i1 %empty, label %done, label %remember
remember:
  call void $enqueue($ref %old)
  br label %done
done:
  ret void
}

define void @tenure.satb.copy($ref %object, $ref %destination, i64 %bytes) {
entry:
  %flag = load atomic i8, ptr $marking monotonic, align 1
  %idle = icmp eq i8 %flag, 0
  br i1 %idle, label %done, label %remember
remember:
  call void $range($ref %object, $ref %destination, i64 %bytes)
  br label %done
done:
  ret void
}
