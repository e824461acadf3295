//! Runs of references outside the heap and the stacks, as in the frame of a coroutine.

use std::ffi::c_void;
use std::slice;

use super::globals::Group;
use super::{Root, load};

/// The addresses of `count` slots, `stride` bytes apart.
pub(super) fn slots([first, count, stride]: [usize; 3]) -> impl Iterator<Item = usize> {
    (0..count).map(move |index| first.wrapping_add(index.wrapping_mul(stride)))
}

/// Calls `visitor` once for each reference in a coroutine's frame that is not null.
///
/// # Safety
/// `table` must be a result of `tenure.frame_roots`, and its frame must still exist.
pub unsafe fn trace_frame(table: *const c_void, visitor: impl FnMut(Root)) {
    let table = table as usize;
    // SAFETY: the table is a count, then so many runs, which lie in the frame.
    unsafe {
        let runs = slice::from_raw_parts((table + size_of::<u64>()) as *const Group, load(table));
        let roots = runs.iter().flat_map(|run| slots(run.map(|it| it as usize)));
        let roots = roots.map(|slot| Root::new(slot, None));
        roots.filter(|root| !root.is_null()).for_each(visitor);
    }
}
