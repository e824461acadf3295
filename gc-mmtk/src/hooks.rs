//! The variables and slow paths of the hooks, which are in `gc-strategies/src/collectors/mmtk.ll`.
//!
//! Lowered code that users keep names all of these, so they are part of its format.

use std::sync::atomic::{AtomicBool, AtomicUsize};

use tenure_runtime::ShadowFrame;
use tenure_runtime::collector::{self, functions, model};

// In symbols.c.
unsafe extern "C" {
    pub(crate) safe fn tenure_mmtk_set_buffers(zeroed: *mut [usize; 2], young: *mut [usize; 2]);
    pub(crate) safe fn tenure_mmtk_chain() -> *mut *const ShadowFrame;
    /// Where the write barrier reads the address of its table, if the program has that barrier.
    pub(crate) safe fn tenure_mmtk_barrier_variable() -> Option<&'static AtomicUsize>;
}

/// Whether a collection waits for the threads.
#[unsafe(export_name = "tenure_mmtk_stopping")]
pub(crate) static STOPPING: AtomicBool = AtomicBool::new(false);

/// Where MMTk's objects lie. All three are 0 until the first allocation.
#[repr(C)]
pub(crate) struct Bounds {
    /// The bytes of an object before the address in a reference.
    pub(crate) prefix: AtomicUsize,
    pub(crate) start: AtomicUsize,
    pub(crate) length: AtomicUsize,
}

#[unsafe(export_name = "tenure_mmtk_bounds")]
pub(crate) static BOUNDS: Bounds = Bounds {
    prefix: AtomicUsize::new(0),
    start: AtomicUsize::new(0),
    length: AtomicUsize::new(0),
};

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn tenure_mmtk_alloc_slow(references: usize, bytes: usize) -> usize {
    // SAFETY: lowering has made this call a safepoint.
    unsafe { functions::alloc(references, bytes) }
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn tenure_mmtk_new_slow(header: usize, bytes: usize) -> usize {
    // SAFETY: lowering has made this call a safepoint.
    unsafe { functions::new(header, bytes) }
}

/// Room for several small objects, which the caller places before its next safepoint.
#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn tenure_mmtk_reserve_slow(bytes: usize) -> usize {
    // SAFETY: lowering has made this call a safepoint.
    let room = unsafe { collector::allocate(0, bytes) };
    room - model().prefix()
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn tenure_mmtk_poll_slow() {
    // SAFETY: lowering has made this call a safepoint.
    unsafe { functions::poll() }
}

#[unsafe(no_mangle)]
extern "C" fn tenure_mmtk_remember(object: usize) {
    functions::write(object, object, 0);
}
