//! Code that a JIT loads and frees. Any thread may say so.

use std::ffi::c_void;

use super::{fail, while_running, with_roots};

/// # Safety
/// As for [`Roots::add_code`](crate::Roots::add_code).
pub unsafe fn add_code(tables: *const c_void) {
    // SAFETY: the caller's promise.
    let added = while_running(|| with_roots(|roots| unsafe { roots.add_code(tables) }));
    added.unwrap_or_else(|error| fail(error));
}

/// Lets collections cross generated code that holds no references.
pub fn add_unmanaged_code(start: *const c_void, size: usize) {
    let added = while_running(|| with_roots(|roots| roots.add_unmanaged_code(start, size)));
    added.unwrap_or_else(|error| fail(error));
}

/// Undoes either of the others.
pub fn remove_code(address: *const c_void) {
    if !while_running(|| with_roots(|roots| roots.remove_code(address))) {
        fail("tenure_remove_code: nothing was added at this address");
    }
}
