//! Getting new memory from the system before it is touched, which costs less than a fault for each page.
//!
//! A huge page usually comes several times as fast as its small ones. It takes several times as long where
//! the system must compact its memory first, or get it back from a virtual machine's host. Nothing tells
//! which it will be, so this times them.

use std::ops::Range;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::Instant;

pub(crate) const HUGE: usize = 2 << 20;
/// About the microseconds that as many small pages take.
const SMALL_PAGES_TIME: i64 = 1000;

/// The microseconds that huge pages may lose against small ones. Once it is spent, none is asked for again.
static CREDIT: AtomicI64 = AtomicI64::new(SMALL_PAGES_TIME);

/// The range must be mapped, in whole multiples of `HUGE`. If the system refuses, faults do the same.
pub(crate) fn fetch(range: Range<usize>) {
    for start in range.step_by(HUGE) {
        // SAFETY: no such advice changes the contents.
        let advise = |advice| unsafe { libc::madvise(start as *mut _, HUGE, advice) };
        if CREDIT.load(Relaxed) < 0 {
            advise(libc::MADV_POPULATE_WRITE);
            continue;
        }
        advise(libc::MADV_HUGEPAGE);
        let began = Instant::now();
        advise(libc::MADV_POPULATE_WRITE);
        let saved = SMALL_PAGES_TIME - began.elapsed().as_micros() as i64;
        CREDIT.store(
            (CREDIT.load(Relaxed) + saved).min(4 * SMALL_PAGES_TIME),
            Relaxed,
        );
    }
}
