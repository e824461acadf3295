//! The functions of `include/tenure_gc.h`, for any collector that implements [`Heap`].
//!
//! Threads, object layouts, handles, weak references, finalizers, pins and hashes are written once,
//! here. So what a program passes under the [stress collector](crate::stress) is what it ships with.

mod allocation;
mod encodings;
pub mod functions;
mod generated;
mod handles;
mod layout;
mod memory;
mod model;
mod statistics;
mod threads;
mod ties;
mod turns;
mod weak;
mod world;

use std::fmt::Display;
use std::io::{self, Write};
use std::ptr;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

pub use allocation::allocate;
pub use encodings::{Encodings, Slot};
pub use functions::symbols;
pub use memory::{LOWEST_HEAP, map};
pub use model::{Model, model};
pub use statistics::Outcome;
pub use ties::visit_held;
pub use turns::{Turns, collections, is_wanted};
pub use weak::{Sweep, Tracer};
pub use world::{Pause, Stack, fibers, park, park_during, while_running, with_roots};

use crate::ChainFinder;

const WORD: usize = size_of::<usize>();
const FAILURE_STATUS: i32 = 70;

static HEAP: OnceLock<&dyn Heap> = OnceLock::new();

/// What differs between collectors. Objects are named by the address that the program sees.
///
/// Only a thread that runs managed code calls these, so no collection is under way.
pub trait Heap: Sync {
    /// Whether threads run at once.
    fn turns(&self) -> Turns;

    /// Keeps all objects less than `reach` bytes above a base, which it returns.
    fn confine(&self, reach: usize, is_base_zero: bool) -> usize;

    /// Learns whether one module of the program has the write barrier.
    fn use_barrier(&self, is_present: bool);

    /// Sets the most bytes that the heap may take.
    fn limit(&self, bytes: usize);

    /// An object that has `bytes` in all: `header`, then zeros. Nothing, if the heap is full.
    ///
    /// # Safety
    /// As for [`collect`](Self::collect).
    unsafe fn allocate(&self, header: usize, bytes: usize) -> Option<usize>;

    /// A safepoint.
    ///
    /// # Safety
    /// As for [`collect`](Self::collect).
    unsafe fn poll(&self);

    /// Collects the whole heap.
    ///
    /// # Safety
    /// The tables of the program's frames and its layout must be truthful.
    unsafe fn collect(&self);

    /// The object that a reference leads to, unless it is an immediate or leads outside the heap.
    fn object(&self, reference: usize) -> Option<usize>;

    /// The write barrier: a reference was stored at `slot`, in `object`.
    fn write(&self, object: usize, slot: usize);

    /// Keeps an object in place, and returns true, unless it lies where it cannot stay.
    fn pin(&self, object: usize) -> bool;

    /// Collects, so as to move an object to where it can be pinned.
    ///
    /// # Safety
    /// As for [`collect`](Self::collect).
    unsafe fn make_pinnable(&self, object: usize);

    /// Lets a pinned object move again.
    fn unpin(&self, object: usize);

    /// Learns which stacks hold frames.
    fn follow(&self, _stack: Stack) {}

    /// Frees what it keeps for this thread.
    fn end_thread(&self) {}
}

/// Makes `heap` the collector of this process, and attaches this thread.
///
/// # Safety
/// As for [`Fibers::with_chain`](crate::Fibers::with_chain).
pub unsafe fn start(heap: &'static dyn Heap, chain: ChainFinder) {
    if HEAP.set(heap).is_err() {
        fail("the collector was started twice");
    }
    // SAFETY: the caller's promise.
    unsafe { world::start(chain) };
    threads::attach_thread();
}

fn heap() -> &'static dyn Heap {
    *HEAP
        .get()
        .unwrap_or_else(|| fail("the collector was not started"))
}

/// The heap, for a function that only managed code may call.
fn attached_heap() -> &'static dyn Heap {
    let heap = heap();
    if !turns::is_running() {
        fail(
            "the collector was called from a fiber outside tenure_enter_fiber, from a thread that \
             is not attached or is blocking, or from a callback of the layout",
        );
    }
    heap
}

/// A failure ends the process, so no lock is left with half a change.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Prints a message after all that the program has printed.
pub(crate) fn say(message: impl Display) {
    // SAFETY: a null stream means all of them.
    unsafe { libc::fflush(ptr::null_mut()) };
    _ = writeln!(io::stderr(), "tenure: {message}");
}

/// Ends the process with one line and status 70.
pub fn fail(message: impl Display) -> ! {
    say(format_args!("error: {message}"));
    // SAFETY: it has no preconditions. Exit handlers are skipped, as the heap cannot be trusted.
    unsafe { libc::_exit(FAILURE_STATUS) }
}
