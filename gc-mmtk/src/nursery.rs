//! Where new objects lie, if the program has the write barrier.
//!
//! MMTk's own nurseries take several times as long for each survivor, and wake its workers for each
//! collection. So this one lies just below MMTk's heap, and `minor` copies its survivors into that.

use std::ops::Range;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::Relaxed};

use tenure_runtime::collector::map;

use crate::hooks::BOUNDS;
use crate::{WORD, pages, sizing};

/// The addresses that are set aside for it.
pub(crate) const EXTENT: usize = 256 << 20;
/// A thread takes this much at a time.
const BUFFER_SIZE: usize = 32 << 10;
/// The bytes of the heap that one byte of the barrier's table stands for.
const WATCHED_TOGETHER: usize = 8 * WORD;

/// 0 if there is no nursery.
static START: AtomicUsize = AtomicUsize::new(0);
static TAKEN: AtomicUsize = AtomicUsize::new(0);
/// The bytes that have pages.
static FETCHED: AtomicUsize = AtomicUsize::new(0);
/// Where the barrier's table would have the bits of address 0.
static LOG_BITS: AtomicUsize = AtomicUsize::new(0);

/// Maps the nursery, and a table with a bit for each word of `heap`. Returns the origin of that table.
pub(crate) fn create(heap: Range<usize>) -> usize {
    let usable = libc::PROT_READ | libc::PROT_WRITE;
    // SAFETY: neither replaces a mapping.
    let (start, table) = unsafe {
        (
            map(
                heap.start - EXTENT,
                EXTENT,
                usable,
                libc::MAP_FIXED_NOREPLACE,
            ),
            map(0, heap.len() / WATCHED_TOGETHER, usable, 0),
        )
    };
    START.store(start, Relaxed);
    let origin = table.wrapping_sub(heap.start / WATCHED_TOGETHER);
    LOG_BITS.store(origin, Relaxed);
    origin
}

pub(crate) fn exists() -> bool {
    START.load(Relaxed) != 0
}

/// The part that holds objects now.
#[inline]
pub(crate) fn used() -> Range<usize> {
    let start = START.load(Relaxed);
    start..start + TAKEN.load(Relaxed)
}

/// Whether this address of the program's is that of a young object.
pub(crate) fn contains(object: usize) -> bool {
    let start = object.wrapping_sub(BOUNDS.prefix.load(Relaxed));
    used().contains(&start) && start.is_multiple_of(WORD)
}

pub(crate) fn empty() {
    TAKEN.store(0, Relaxed);
}

/// Gives the system the pages of an empty nursery that lie past this many bytes.
pub(crate) fn release_beyond(bytes: usize) {
    let kept = bytes.next_multiple_of(pages::HUGE);
    let surplus = FETCHED.fetch_min(kept, Relaxed).saturating_sub(kept);
    if surplus > 0 {
        let start = START.load(Relaxed) + kept;
        // SAFETY: no object lies there.
        unsafe { libc::madvise(start as *mut _, surplus, libc::MADV_DONTNEED) };
    }
}

/// Room that holds garbage, from a thread's `{ cursor, limit }`, which it refills. Nothing, if the nursery is full.
pub(crate) fn allocate(buffer: &mut [usize; 2], bytes: usize) -> Option<usize> {
    let [cursor, limit] = buffer;
    if *limit - *cursor < bytes {
        if bytes > BUFFER_SIZE / 4 {
            return take(bytes);
        }
        *cursor = take(BUFFER_SIZE)?;
        *limit = *cursor + BUFFER_SIZE;
    }
    *cursor += bytes;
    Some(*cursor - bytes)
}

fn take(bytes: usize) -> Option<usize> {
    let size = sizing::nursery();
    let fits = |taken| (taken == 0 && size > 0 || taken + bytes <= size).then_some(taken + bytes);
    let offset = TAKEN.fetch_update(Relaxed, Relaxed, fits).ok()?;
    let origin = START.load(Relaxed);
    let end = (offset + bytes).next_multiple_of(pages::HUGE);
    if end > FETCHED.load(Relaxed) {
        pages::fetch(origin + FETCHED.fetch_max(end, Relaxed)..origin + end);
    }
    Some(origin + offset)
}

#[inline]
fn log_byte(start: usize) -> &'static AtomicU8 {
    // SAFETY: the table covers MMTk's heap.
    unsafe {
        AtomicU8::from_ptr(
            LOG_BITS
                .load(Relaxed)
                .wrapping_add(start / WATCHED_TOGETHER) as *mut u8,
        )
    }
}

/// Has the barrier report the next store to the old object that starts here. It does so for the object's
/// neighbours too, which is right in a collection, since that forgets them all.
#[inline]
pub(crate) fn watch(start: usize) {
    log_byte(start).store(u8::MAX, Relaxed);
}

/// The same for any object that will start in this range.
///
/// # Safety
/// It must be empty or lie in MMTk's heap, and no thread may run.
pub(crate) unsafe fn watch_all(range: Range<usize>) {
    let bytes = range.start / WATCHED_TOGETHER..range.end.div_ceil(WATCHED_TOGETHER);
    let first = LOG_BITS.load(Relaxed).wrapping_add(bytes.start) as *mut u8;
    if !range.is_empty() {
        // SAFETY: the caller's promise.
        unsafe { first.write_bytes(u8::MAX, bytes.len()) };
    }
}

/// Undoes `watch` for one object. Of several threads, one gets true.
pub(crate) fn unwatch(start: usize) -> bool {
    let (byte, bit) = (log_byte(start), 1 << (start / WORD % 8));
    byte.load(Relaxed) & bit != 0 && byte.fetch_and(!bit, Relaxed) & bit != 0
}
