//! Stacks that a scheduler switches between.

use std::ffi::c_void;
use std::mem;

use super::{TenureRoots, TenureVisitor};
use crate::{ChainFinder, Context, Fibers};

/// Creates a set of suspended stacks. `chain` gives the address of the calling thread's
/// `llvm_gc_root_chain`, as `tenure_root_chain` does. It is NULL if the program has no shadow frames.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_fibers_new(
    chain: Option<unsafe extern "C" fn() -> *mut *mut c_void>,
) -> Box<Fibers> {
    Box::new(chain.map_or(Fibers::new(), |chain| {
        type Untyped = unsafe extern "C" fn() -> *mut *mut c_void;
        // SAFETY: the types differ only in what a pointer points to; the C caller promises the rest.
        unsafe { Fibers::with_chain(mem::transmute::<Untyped, ChainFinder>(chain)) }
    }))
}

/// Frees a set, none of whose stacks may be resumed afterwards. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_fibers_free(fibers: Option<Box<Fibers>>) {
    drop(fibers);
}

/// Calls `body` as the oldest frame of a new stack: walks end there.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn tenure_fibers_enter(
    fibers: &Fibers,
    body: unsafe extern "C-unwind" fn(data: *mut c_void),
    data: *mut c_void,
) {
    // SAFETY: the caller's function gets the caller's data.
    fibers.enter(|| unsafe { body(data) });
}

/// Calls `away`, which switches to another stack and returns when one switches back, on any thread.
/// Until then this stack is suspended, whether it is a fiber's or a thread's own.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn tenure_fibers_suspend(
    fibers: &Fibers,
    away: unsafe extern "C-unwind" fn(stack: *const Context, data: *mut c_void),
    data: *mut c_void,
) {
    // SAFETY: the caller's function gets the caller's data.
    fibers.suspend(|stack| unsafe { away(stack, data) });
}

/// Drops a stack that will never be resumed, before its memory is freed. `stack` is what its `away`
/// got. Returns whether it was suspended.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_fibers_forget(fibers: &Fibers, stack: *const Context) -> bool {
    fibers.forget(stack)
}

/// `tenure_roots_visit` for each suspended stack. The visitor must not use `fibers`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_roots_visit_fibers(
    roots: &mut TenureRoots,
    fibers: &Fibers,
    visitor: TenureVisitor,
    data: *mut c_void,
) -> usize {
    // SAFETY: the C caller makes the promises of `Roots::visit_fibers`.
    unsafe { roots.walk(visitor, data, |it, each| it.visit_fibers(fibers, each)) }
}

/// `tenure_roots_scan` for each suspended stack. The visitor must not use `fibers`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_roots_scan_fibers(
    roots: &mut TenureRoots,
    fibers: &Fibers,
    visitor: TenureVisitor,
    data: *mut c_void,
) -> usize {
    // SAFETY: the C caller makes the promises of `Roots::scan_fibers`.
    unsafe { roots.walk(visitor, data, |it, each| it.scan_fibers(fibers, each)) }
}
