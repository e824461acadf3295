; A loaded reference that has a bit of the mask set is handed to the runtime, which returns a good one.
$mask = external global i64

declare $ref $slow($ref, $ref) cold nounwind "gc-leaf-function"

define $ref @tenure.load_barrier.read($ref %object, $ref %slot, $ref %value) {
entry:
  %mask = load atomic i64, ptr $mask monotonic, align 8
  %address = ptrtoint $ref %value to i64
  %bad.bits = and i64 %address, %mask
  %good = icmp eq i64 %bad.bits, 0
  br i1 %good, label %done, label %repair
repair:
  %repaired = call $ref $slow($ref %slot, $ref %value)
  br label %done
done:
  %result = phi $ref [ %value, %entry ], [ %repaired, %repair ]
  ret $ref %result
}
