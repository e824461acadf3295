//! What collections have done, and a log of them.

use std::env;
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use super::lock;

/// What one collection did.
#[derive(Clone, Copy)]
pub struct Outcome {
    /// Whether it traced old objects too.
    pub is_full: bool,
    /// How many objects it traced.
    pub objects: u64,
    /// The size of the heap as it began.
    pub bytes_before: usize,
    /// The same as it ended.
    pub bytes_after: usize,
}

/// `TenureStatistics` in C.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Statistics {
    collections: u64,
    full_collections: u64,
    pause_nanoseconds: u64,
    longest_pause_nanoseconds: u64,
    heap_bytes: u64,
    live_objects: u64,
}

static TOTALS: Mutex<Statistics> = Mutex::new(Statistics {
    collections: 0,
    full_collections: 0,
    pause_nanoseconds: 0,
    longest_pause_nanoseconds: 0,
    heap_bytes: 0,
    live_objects: 0,
});
static IS_LOGGED: LazyLock<bool> =
    LazyLock::new(|| env::var_os("TENURE_GC_LOG").is_some_and(|it| !it.is_empty() && it != "0"));

pub(super) fn record(outcome: Outcome, pause: Duration) {
    let (mut totals, nanoseconds) = (lock(&TOTALS), pause.as_nanos() as u64);
    totals.collections += 1;
    totals.full_collections += u64::from(outcome.is_full);
    totals.pause_nanoseconds += nanoseconds;
    totals.longest_pause_nanoseconds = totals.longest_pause_nanoseconds.max(nanoseconds);
    totals.heap_bytes = outcome.bytes_after as u64;
    totals.live_objects = outcome.objects;
    if *IS_LOGGED {
        // A blocking thread may hold the lock of a C stream, so this flushes none.
        eprintln!(
            "tenure: collection {}, {}: {} KiB -> {} KiB, {} objects, {:.3} ms",
            totals.collections,
            if outcome.is_full { "full" } else { "minor" },
            outcome.bytes_before >> 10,
            outcome.bytes_after >> 10,
            outcome.objects,
            pause.as_secs_f64() * 1e3
        );
    }
}

/// `tenure_statistics` in C.
pub fn statistics(out: &mut std::mem::MaybeUninit<Statistics>) {
    out.write(*lock(&TOTALS));
}

/// `tenure_live_objects` in C.
pub fn live_objects() -> u64 {
    lock(&TOTALS).live_objects
}
