//! Objects that span several of MMTk's chunks.
//!
//! MMTk never joins two runs of chunks, and keeps the pages of a free one. Left at that, a buffer that
//! grows would take new memory at each step.

use std::sync::Mutex;

use mmtk::util::ObjectReference;
use mmtk::util::heap::vm_layout::BYTES_IN_CHUNK;

use crate::lock;

/// No system has larger ones.
const PAGE: usize = 64 << 10;

/// Each with its size. They never move.
static ALL: Mutex<Vec<(ObjectReference, usize)>> = Mutex::new(Vec::new());

/// The bytes to ask MMTk for. With eight sizes to a doubling, a free run soon fits again.
pub(crate) fn rounded(bytes: usize) -> usize {
    match bytes.next_power_of_two() / 16 {
        ..BYTES_IN_CHUNK => bytes,
        step => bytes.next_multiple_of(step),
    }
}

pub(crate) fn note(object: ObjectReference, bytes: usize) {
    if bytes > BYTES_IN_CHUNK {
        lock(&ALL).push((object, bytes));
    }
}

/// Gives the system the pages of those that this collection has not reached.
///
/// # Safety
/// It must have traced all that it will, and freed nothing yet.
pub(crate) unsafe fn release_dead() {
    for (object, bytes) in lock(&ALL).extract_if(.., |(it, _)| !it.is_reachable()) {
        let start = object.to_raw_address().as_usize();
        let (first, end) = (start.next_multiple_of(PAGE), (start + bytes) / PAGE * PAGE);
        // SAFETY: the pages lie inside an object that nothing reads again.
        unsafe { libc::madvise(first as *mut _, end - first, libc::MADV_DONTNEED) };
    }
}
