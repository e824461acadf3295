//! Code that a JIT has generated.

use std::ffi::c_void;
use std::{ptr, slice};

use super::TenureRoots;
use crate::MapId;

/// Adds the frames and the globals of a module that a JIT has loaded, before any of its code runs.
/// `tables` is the address of the symbol that `tenure lower --jit` exports. If it returns false,
/// `tenure_roots_error` says why.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_roots_add_code(
    roots: &mut TenureRoots,
    tables: *const c_void,
) -> bool {
    // SAFETY: the C caller makes the promises of `Roots::add_code`.
    let added = unsafe { roots.roots.add_code(tables) };
    roots.note(added).is_some()
}

/// Lets walks cross generated code that holds no references, such as that of another compiler. If
/// it returns false, `tenure_roots_error` says why.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_roots_add_unmanaged_code(
    roots: &mut TenureRoots,
    start: *const c_void,
    size: usize,
) -> bool {
    let added = roots.roots.add_unmanaged_code(start, size);
    roots.note(added).is_some()
}

/// Undoes either of those, and returns whether it had been called. Call it before the code is freed,
/// when none of it is on a stack.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_roots_remove_code(
    roots: &mut TenureRoots,
    address: *const c_void,
) -> bool {
    roots.roots.remove_code(address)
}

/// Adds only the relocated stack map section of generated code, and returns a number for it. Returns 0
/// if the map is malformed or conflicts with another; `tenure_roots_error` then says why.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_roots_register(
    roots: &mut TenureRoots,
    section: *const c_void,
    size: usize,
) -> u64 {
    let section = if size == 0 {
        ptr::dangling()
    } else {
        section.cast()
    };
    // SAFETY: the C caller passes that many bytes.
    let section = unsafe { slice::from_raw_parts(section, size) };
    let added = roots.roots.register(section);
    roots.note(added).map_or(0, |MapId(id)| id)
}

/// Forgets a map before its code is freed, and returns whether it was registered.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_roots_unregister(roots: &mut TenureRoots, map: u64) -> bool {
    roots.roots.unregister(MapId(map))
}
