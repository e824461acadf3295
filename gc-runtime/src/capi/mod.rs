//! The C interface. `include/tenure_runtime.h` is generated from this module.

#![expect(unreachable_pub, reason = "cbindgen declares only what is `pub`")]

#[cfg(not(target_arch = "wasm32"))]
mod generated;
#[cfg(not(target_arch = "wasm32"))]
mod suspended;

use std::collections::BTreeMap;
use std::ffi::{CString, c_char, c_void};
use std::process;

use crate::{Context, Counts, Root, Roots, WalkError, capture, trace_frame};

/// Finds the roots of threads, and keeps a list of global ones. One thread may use it at a time.
pub struct TenureRoots {
    roots: Roots,
    error: CString,
    visitors: Visitors,
}

/// The visitor of each space that has one of its own.
#[derive(Default)]
struct Visitors(BTreeMap<u32, TenureVisitor>);

/// Receives a slot that holds a reference, and the root's `llvm.gcroot` metadata or NULL.
/// A moving collector stores the object's new address in the slot.
pub type TenureVisitor =
    unsafe extern "C" fn(slot: *mut *mut c_void, metadata: *const c_void, data: *mut c_void);

/// Creates a root finder. Keep it for the life of the process: it caches what it learns.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_roots_new() -> Box<TenureRoots> {
    Box::new(TenureRoots {
        roots: Roots::new(),
        error: CString::default(),
        visitors: Visitors::default(),
    })
}

/// Frees a root finder. NULL is allowed.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_roots_free(roots: Option<Box<TenureRoots>>) {
    drop(roots);
}

/// Sends the roots of one address space to `visitor`, in place of the one that a visit names. It is
/// for compressed references, whose slots have 32 bits, and for strategies whose whole references
/// are of several encodings. Other roots carry no space.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_roots_set_visitor(
    roots: &mut TenureRoots,
    space: u32,
    visitor: TenureVisitor,
) {
    roots.visitors.0.insert(space, visitor);
}

/// Calls `body` with the frames of this thread's callers. Until it returns, any thread may walk
/// them. `shadow_stack` is this thread's `llvm_gc_root_chain`, or NULL if the program has none.
#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn tenure_capture(
    shadow_stack: *const c_void,
    body: unsafe extern "C-unwind" fn(thread: *const Context, data: *mut c_void),
    data: *mut c_void,
) {
    // SAFETY: the caller's function gets the caller's data.
    capture(shadow_stack.cast(), |thread| unsafe { body(thread, data) });
}

/// Calls `visitor` once for each root of `thread` that is not null, then moves derived pointers
/// with their bases. Returns the number of managed frames. If a frame cannot be walked, prints
/// why and aborts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_roots_visit(
    roots: &mut TenureRoots,
    thread: &Context,
    visitor: TenureVisitor,
    data: *mut c_void,
) -> usize {
    // SAFETY: the C caller makes the promises of `Roots::visit`.
    unsafe { roots.walk(visitor, data, |it, each| it.visit(thread, each)) }
}

/// Like `tenure_roots_visit`, for a collector that queues slots and updates them later. It must
/// call `tenure_roots_update_derived` before the thread resumes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_roots_scan(
    roots: &mut TenureRoots,
    thread: &Context,
    visitor: TenureVisitor,
    data: *mut c_void,
) -> usize {
    // SAFETY: the C caller makes the promises of `Roots::scan`.
    unsafe { roots.walk(visitor, data, |it, each| it.scan(thread, each)) }
}

/// Moves the derived pointers of all scanned threads with their bases.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_roots_update_derived(roots: &mut TenureRoots) {
    // SAFETY: the C caller has not let the threads resume.
    unsafe { roots.roots.update_derived() }
}

/// Makes `slot` a global root. It must stay readable until it is removed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_roots_add_global(roots: &mut TenureRoots, slot: *mut *mut c_void) {
    // SAFETY: the C caller keeps the slot readable.
    unsafe { roots.roots.add_global(slot.cast()) }
}

/// Undoes `tenure_roots_add_global`, and returns whether that had been called.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_roots_remove_global(
    roots: &mut TenureRoots,
    slot: *mut *mut c_void,
) -> bool {
    roots.roots.remove_global(slot.cast())
}

/// Makes `count` slots, `stride` bytes apart, global roots, as the hook `off-heap.add` asks. They
/// must stay readable until they are removed. Returns false if this replaces a run at `first`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_roots_add_run(
    roots: &mut TenureRoots,
    first: *mut c_void,
    count: usize,
    stride: usize,
) -> bool {
    // SAFETY: the C caller makes the promises of `Roots::add_run`.
    unsafe { roots.roots.add_run(first.cast(), count, stride) }
}

/// Undoes `tenure_roots_add_run`, and returns whether that had been called.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_roots_remove_run(roots: &mut TenureRoots, first: *mut c_void) -> bool {
    roots.roots.remove_run(first.cast())
}

/// Calls `visitor` once for each global root that is not null: those that lowering listed in the
/// executable, its loaded libraries and registered code, and those that were added.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_roots_visit_globals(
    roots: &TenureRoots,
    visitor: TenureVisitor,
    data: *mut c_void,
) {
    // SAFETY: the caller's function gets the caller's data.
    roots
        .roots
        .visit_globals(|root| unsafe { roots.visitors.call(visitor, root, data) });
}

/// Why a call last failed. The text lasts until another fails. On wasm32, where a walk that fails
/// cannot print, the host may ask after the trap.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_roots_error(roots: &TenureRoots) -> *const c_char {
    roots.error.as_ptr()
}

/// Calls `visitor` once for each reference in a coroutine's frame that is not null. `table` is what
/// `tenure.frame_roots` gave.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tenure_trace_frame(
    table: *const c_void,
    visitor: TenureVisitor,
    data: *mut c_void,
) {
    // SAFETY: the C caller makes the promises of `trace_frame`, and its function gets its data.
    unsafe { trace_frame(table, |root| visitor(root.slot.cast(), root.metadata, data)) }
}

impl Visitors {
    /// # Safety
    /// `data` must be what the visitors expect.
    unsafe fn call(&self, usual: TenureVisitor, root: Root, data: *mut c_void) {
        let visitor = match root.space.map(|it| (it, self.0.get(&it.number))) {
            Some((_, Some(&own))) => own,
            Some((space, None)) if space.is_compressed => {
                let number = space.number;
                eprintln!(
                    "tenure: a root of space {number} has 32 bits: call tenure_roots_set_visitor"
                );
                process::abort()
            }
            _ => usual,
        };
        // SAFETY: the caller's promise.
        unsafe { visitor(root.slot.cast(), root.metadata, data) }
    }
}

impl TenureRoots {
    fn note<T>(&mut self, result: Result<T, WalkError>) -> Option<T> {
        let keep =
            |error: WalkError| self.error = CString::new(error.to_string()).unwrap_or_default();
        result.map_err(keep).ok()
    }

    /// Sends the roots that `walk` finds to their visitors, and returns the number of frames, or aborts.
    ///
    /// # Safety
    /// As for [`Visitors::call`].
    unsafe fn walk(
        &mut self,
        visitor: TenureVisitor,
        data: *mut c_void,
        walk: impl FnOnce(&mut Roots, &mut dyn FnMut(Root)) -> Result<Counts, WalkError>,
    ) -> usize {
        // SAFETY: the caller's promise.
        let mut each = |root| unsafe { self.visitors.call(visitor, root, data) };
        let walked = walk(&mut self.roots, &mut each);
        let Some(counts) = self.note(walked) else {
            eprintln!("tenure: {}", self.error.to_string_lossy());
            process::abort()
        };
        counts.frames
    }
}
