//! Roots that native code holds.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::{attached_heap, fail, while_running, with_roots};

/// `TenureHandle` in C. It is a root until it is dropped.
pub struct Handle(AtomicUsize);

/// `tenure_handle_new` in C.
pub fn handle_new(reference: usize) -> Box<Handle> {
    attached_heap();
    let handle = Box::new(Handle(AtomicUsize::new(reference)));
    // SAFETY: dropping the handle removes the slot.
    with_roots(|roots| unsafe { roots.add_global(handle.0.as_ptr()) });
    handle
}

/// `tenure_handle_get` in C.
pub fn handle_get(handle: &Handle) -> usize {
    attached_heap();
    handle.0.load(Ordering::Acquire)
}

/// `tenure_handle_set` in C.
pub fn handle_set(handle: &Handle, reference: usize) {
    attached_heap();
    handle.0.store(reference, Ordering::Release);
}

/// `tenure_handle_free` in C.
pub fn handle_free(handle: Option<Box<Handle>>) {
    drop(handle);
}

impl Drop for Handle {
    fn drop(&mut self) {
        if !while_running(|| with_roots(|roots| roots.remove_global(self.0.as_ptr()))) {
            fail("tenure_handle_free: this is no handle, or it was freed already");
        }
    }
}

/// `tenure_add_roots` in C.
///
/// # Safety
/// As for [`Roots::add_run`](crate::Roots::add_run).
pub unsafe fn add_roots(first: *mut usize, count: usize, stride: usize) {
    attached_heap();
    // SAFETY: the caller's promise.
    if !with_roots(|roots| unsafe { roots.add_run(first, count, stride) }) {
        fail(format_args!(
            "tenure_add_roots({first:p}): these are roots already; was a coroutine freed without being destroyed?"
        ));
    }
}

/// `tenure_remove_roots` in C.
pub fn remove_roots(first: *mut usize) {
    if !while_running(|| with_roots(|roots| roots.remove_run(first))) {
        fail(format_args!(
            "tenure_remove_roots({first:p}): nothing was added at this address"
        ));
    }
}
