//! The frames of coroutines: those that are roots, and those that an object owns.

use std::ffi::c_void;

use super::{fail, with_collector};

/// A frame that lives as long as an object does.
pub(super) struct OwnedFrame {
    pub(super) table: usize,
    memory: usize,
}

impl OwnedFrame {
    pub(super) fn free(self) {
        // SAFETY: the promise of `own_frame`.
        unsafe { libc::free(self.memory as *mut c_void) };
    }
}

/// The hook `off-heap.add`: `count` references, `stride` bytes apart, are roots from now on.
///
/// # Safety
/// As for [`Roots::add_run`](crate::Roots::add_run).
pub unsafe extern "C" fn add_roots(first: *mut usize, count: usize, stride: usize) {
    // SAFETY: the caller's promise.
    if !with_collector(|collector| unsafe { collector.roots.add_run(first, count, stride) }) {
        fail(format_args!(
            "tenure_add_roots({first:p}): these are roots already; was a coroutine freed without being destroyed?"
        ));
    }
}

/// The hook `off-heap.remove`, which undoes [`add_roots`].
pub extern "C" fn remove_roots(first: *mut usize) {
    if !with_collector(|collector| collector.roots.remove_run(first)) {
        fail(format_args!(
            "tenure_remove_roots({first:p}): nothing was added at this address"
        ));
    }
}

/// Traces a coroutine's frame with `owner`, and frees `memory` when that dies. A null `table` takes
/// the frame away from its owner, and frees nothing.
///
/// # Safety
/// `table` must be as [`trace_frame`](crate::trace_frame) asks, and `memory` null or from `malloc`.
pub unsafe extern "C" fn own_frame(owner: usize, table: *const c_void, memory: *mut c_void) {
    let (table, memory) = (table as usize, memory as usize);
    with_collector(|collector| {
        let Some(frames) = collector.mover.heap.frames_if_object(owner) else {
            fail(format_args!(
                "tenure_own_frame: the owner, {owner:#x}, is not an object"
            ))
        };
        if table == 0 {
            frames.remove(&owner);
        } else if frames.insert(owner, OwnedFrame { table, memory }).is_some() {
            fail("tenure_own_frame: this object owns a frame already");
        }
    });
}
