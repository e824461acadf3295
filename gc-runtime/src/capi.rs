//! The C interface. `include/tenure_runtime.h` is generated from this file.

#![expect(unreachable_pub, reason = "cbindgen declares only what is `pub`")]

use std::collections::BTreeMap;
use std::ffi::{CString, c_char, c_void};
use std::{mem, process, ptr, slice};

use crate::{
    ChainFinder, Context, Counts, Fibers, MapId, Root, Roots, WalkError, capture, trace_frame,
};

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
    frames_or_abort(unsafe {
        roots
            .roots
            .visit(thread, |root| roots.visitors.call(visitor, root, data))
    })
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
    frames_or_abort(unsafe {
        roots
            .roots
            .scan(thread, |root| roots.visitors.call(visitor, root, data))
    })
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
/// executable and its loaded libraries, and those that were added.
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

/// Adds the relocated stack map section of generated code, and returns a number for it. Returns 0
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
    match roots.roots.register(section) {
        Ok(MapId(id)) => id,
        Err(error) => {
            roots.error = CString::new(error.to_string()).unwrap_or_default();
            0
        }
    }
}

/// Forgets a map before its code is freed, and returns whether it was registered.
#[unsafe(no_mangle)]
pub extern "C" fn tenure_roots_unregister(roots: &mut TenureRoots, map: u64) -> bool {
    roots.roots.unregister(MapId(map))
}

/// Why `tenure_roots_register` last failed. The text lasts until it fails again.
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
    frames_or_abort(unsafe {
        roots
            .roots
            .visit_fibers(fibers, |root| roots.visitors.call(visitor, root, data))
    })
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
    frames_or_abort(unsafe {
        roots
            .roots
            .scan_fibers(fibers, |root| roots.visitors.call(visitor, root, data))
    })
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

fn frames_or_abort(walk: Result<Counts, WalkError>) -> usize {
    walk.map(|counts| counts.frames).unwrap_or_else(|error| {
        eprintln!("tenure: {error}");
        process::abort()
    })
}
