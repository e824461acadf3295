//! Getting new memory from the system before it is touched, which costs less than a fault for each page.
//!
//! A huge page usually comes several times as fast as its small ones. It takes several times as long where
//! the system must compact its memory first, or get it back from a virtual machine's host. Nothing tells
//! which it will be, so this times them.

use std::ops::Range;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

pub(crate) const HUGE: usize = 2 << 20;
/// About the microseconds that as many small pages take.
const SMALL_PAGES_TIME: i64 = 1000;

/// The microseconds that huge pages may yet lose against small ones. While it is negative, none is asked for.
static CREDIT: AtomicI64 = AtomicI64::new(SMALL_PAGES_TIME);

pub(crate) fn forgo_huge() {
    CREDIT.store(-1, Relaxed);
}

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
        let began = thread_microseconds();
        advise(libc::MADV_POPULATE_WRITE);
        let saved = SMALL_PAGES_TIME - (thread_microseconds() - began);
        CREDIT.update(Relaxed, Relaxed, |it| {
            (it + saved).min(4 * SMALL_PAGES_TIME)
        });
    }
}

/// Unlike a wall clock, it does not count the time that other programs take.
fn thread_microseconds() -> i64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: it only fills `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    time.tv_sec * 1_000_000 + time.tv_nsec / 1000
}
