//! Addresses for a heap.

use std::io;

use super::fail;

/// Where the heap may start if compressed references have no base. An executable that is not position
/// independent lies below this, with its `brk` heap.
pub const LOWEST_HEAP: usize = 1 << 31;

/// Zeroed pages, which take no memory until they are touched. The arguments are those of `mmap`.
///
/// # Safety
/// With `MAP_FIXED`, nothing may still use what lies there.
pub unsafe fn map(address: usize, length: usize, protection: i32, flags: i32) -> usize {
    let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: the caller's promise.
    match unsafe { libc::mmap(address as *mut _, length, protection, flags, -1, 0) } {
        libc::MAP_FAILED => fail(format_args!(
            "cannot map {length} bytes for the heap: {}",
            io::Error::last_os_error()
        )),
        start => start as usize,
    }
}
