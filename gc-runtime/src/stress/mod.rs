//! A collector for finding lost references, in programs that run on one stack at a time.
//!
//! At every allocation and poll it copies each live object to an address that was never used, and
//! revokes the old ones. The first use of a stale reference then ends the process with status 70
//! and a message. At exit it prints what it moved, so that a run that tested nothing is visible.
//!
//! `tenure run` and the static library `tenure-stress` export these functions with the prefix
//! `tenure_`. Call [`start`] before the others.

mod fault;
mod fibers;
mod frames;
mod heap;

use std::fmt::Display;
use std::hint::black_box;
use std::io::{self, Write};
use std::mem::MaybeUninit;
use std::num::NonZeroU64;
use std::ptr;
use std::sync::{Mutex, PoisonError};

use crate::walk::Objects;
use crate::{ChainFinder, Fibers, Roots, capture, trace_frame};
use fibers::Stacks;
pub use fibers::{enter_fiber, forget_fiber, suspend_fiber};
pub use frames::{add_roots, own_frame, remove_roots};
use heap::{Heap, Stray};

const FAILURE_STATUS: i32 = 70;
/// References below this are the program's own markers.
const FIRST_PAGE: usize = 4096;
const LARGEST_OBJECT: usize = 1 << 40;

static COLLECTOR: Mutex<Option<Collector>> = Mutex::new(None);

struct Collector {
    roots: Roots,
    mover: Mover,
    chain: ChainFinder,
    /// The one whose turn it is.
    thread: Option<libc::pthread_t>,
    turns: u64,
    every: NonZeroU64,
    safepoints: u64,
    frames: usize,
    moved_objects: u64,
}

/// Updates slots.
#[derive(Default)]
struct Mover {
    heap: Heap,
    statics: Objects,
    stack: Stacks,
    moved_roots: u64,
}

/// Starts the collector on this thread. It will collect at `every`th allocation or poll. It takes
/// over `SIGSEGV` and `SIGBUS`.
///
/// # Safety
/// As for [`Fibers::with_chain`].
pub unsafe fn start(every: NonZeroU64, chain: ChainFinder) {
    // SAFETY: the caller's promise.
    fibers::FIBERS.get_or_init(|| unsafe { Fibers::with_chain(chain) });
    let collector = Collector {
        roots: Roots::new(),
        mover: Mover {
            stack: Stacks::ending_at(stack_end()),
            ..Mover::default()
        },
        chain,
        thread: Some(this_thread()),
        turns: 0,
        every,
        safepoints: 0,
        frames: 0,
        moved_objects: 0,
    };
    if COLLECTOR
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .replace(collector)
        .is_some()
    {
        fail("the stress collector was started twice");
    }
    fault::install();
    // SAFETY: `report` is a plain function, which lives as long as the process.
    unsafe { libc::atexit(report) };
}

/// Drops the collector of a program that never ran, so that there is no report at exit. The signal
/// handlers of [`start`] stay.
pub fn cancel() {
    *COLLECTOR.lock().unwrap_or_else(PoisonError::into_inner) = None;
}

/// Returns a zeroed object: `references` references, then `bytes` of raw data. May collect.
///
/// # Safety
/// As for [`collect`].
pub unsafe extern "C" fn alloc(references: usize, bytes: usize) -> usize {
    let size = references
        .saturating_mul(size_of::<usize>())
        .saturating_add(bytes);
    if size > LARGEST_OBJECT {
        fail(format_args!(
            "tenure_alloc({references}, {bytes}) asks for more than {LARGEST_OBJECT} bytes"
        ));
    }
    // SAFETY: the caller's promise.
    unsafe { poll() };
    with_collector(|collector| collector.mover.heap.allocate(references, size))
}

/// A safepoint. May collect.
///
/// # Safety
/// As for [`collect`].
pub unsafe extern "C" fn poll() {
    let due = with_collector(|collector| {
        collector.safepoints += 1;
        collector.safepoints % collector.every == 0
    });
    if due {
        // SAFETY: the caller's promise.
        unsafe { collect() };
    }
}

/// Moves every live object.
///
/// # Safety
/// As for [`Roots::visit`], on this thread.
pub unsafe extern "C" fn collect() {
    // SAFETY: the caller's promise.
    with_collector(|collector| unsafe { collector.collect() });
    dirty_stack();
}

/// Prints a line, through C's standard output.
pub extern "C" fn print(number: i64) {
    // SAFETY: the format matches the argument.
    unsafe { libc::printf(c"%lld\n".as_ptr(), number) };
}

/// Registers a global that holds a reference.
///
/// # Safety
/// It must stay valid for the life of the process.
pub unsafe extern "C" fn add_root(slot: *mut usize) {
    // SAFETY: the caller's promise.
    with_collector(|collector| unsafe { collector.roots.add_global(slot) });
}

/// The number of collections so far.
pub extern "C" fn collections() -> u64 {
    with_collector(|collector| collector.mover.heap.collections)
}

/// The number of objects that survived the last collection.
pub extern "C" fn live_objects() -> u64 {
    with_collector(|collector| collector.mover.heap.survivors)
}

impl Collector {
    /// # Safety
    /// As for [`collect`].
    unsafe fn collect(&mut self) {
        let Self { roots, mover, .. } = self;
        mover.statics.refresh();
        mover.stack.running.start = ptr::from_ref(black_box(&roots)) as usize;
        // SAFETY: the caller's promise; roots and the fields of copies are valid slots.
        unsafe {
            let newest = (self.chain)().as_ref().map_or(ptr::null(), |&it| it);
            let walk = capture(newest, |thread| {
                roots.visit(thread, |root| mover.update_root(root.slot, "a stack root"))
            });
            self.frames += walk.unwrap_or_else(|error| fail(error)).frames;
            let walk = roots.visit_fibers(fibers::fibers(), |root| {
                mover.update_root(root.slot, "a root of a suspended stack");
            });
            self.frames += walk.unwrap_or_else(|error| fail(error)).frames;
            roots.visit_globals(|root| mover.update_root(root.slot, "a global root"));
            let mut scanned = 0;
            while let Some((fields, count)) = mover.heap.fields_of_copy(scanned) {
                (0..count)
                    .for_each(|field| _ = mover.update(fields.add(field), "a field of an object"));
                scanned += 1;
                while let Some(table) = mover.heap.untraced.pop() {
                    trace_frame(table as *const _, |root| {
                        mover.update_root(root.slot, "a reference in an owned frame");
                    });
                }
            }
        }
        mover.heap.flip();
        self.moved_objects += mover.heap.survivors;
    }
}

impl Mover {
    /// # Safety
    /// As for `update`.
    unsafe fn update_root(&mut self, slot: *mut usize, holder: &str) {
        // SAFETY: the caller's promise.
        self.moved_roots += u64::from(unsafe { self.update(slot, holder) });
    }

    /// Returns whether the slot's object moved.
    ///
    /// # Safety
    /// The slot must be valid.
    unsafe fn update(&mut self, slot: *mut usize, holder: &str) -> bool {
        // SAFETY: the caller's promise.
        let reference = unsafe { slot.read_unaligned() };
        if reference < FIRST_PAGE {
            return false;
        }
        let Some(copy) = self.heap.forward(reference) else {
            self.check_immobile(reference, holder);
            return false;
        };
        // SAFETY: the caller's promise.
        unsafe { slot.write_unaligned(copy) };
        true
    }

    /// Accepts static objects, those in live frames, and odd values outside the heap, which are tagged integers.
    fn check_immobile(&self, reference: usize, holder: &str) {
        let tagged = reference % 2 == 1 && !self.heap.is_current(reference);
        if tagged || self.statics.contains(reference) || self.stack.contains(&reference) {
            return;
        }
        let problem = match self.heap.classify(reference) {
            Stray::Revoked(collection) => {
                format!("is stale: collection {collection} moved or freed its object")
            }
            Stray::Interior(offset) => format!("points {offset} bytes into an object"),
            Stray::Gap | Stray::Outside => "is not an object".to_owned(),
        };
        fail(format_args!(
            "collection {} found that {holder}, {reference:#x}, {problem}",
            self.heap.collections + 1
        ));
    }
}

/// Just past the oldest frame of this thread; 0 if that is not known.
fn stack_end() -> usize {
    let (mut attributes, mut start, mut size) = (MaybeUninit::uninit(), ptr::null_mut(), 0);
    // SAFETY: the attributes are used only once they are filled in.
    unsafe {
        if libc::pthread_getattr_np(this_thread(), attributes.as_mut_ptr()) == 0 {
            libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut size);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
    }
    start as usize + size
}

/// Fills the unused stack, so that a root that was never written is not null by luck.
#[inline(never)]
fn dirty_stack() {
    black_box(&mut [0xDA_u8; 4096]);
}

fn with_collector<R>(action: impl FnOnce(&mut Collector) -> R) -> R {
    with_any_thread(|collector| match collector.thread == Some(this_thread()) {
        true => action(collector),
        false => fail(
            "the stress collector was called from a fiber or a second thread outside \
             tenure_enter_fiber, or from a stack that is suspended",
        ),
    })
}

fn with_any_thread<R>(action: impl FnOnce(&mut Collector) -> R) -> R {
    match COLLECTOR
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .as_mut()
    {
        Some(collector) => action(collector),
        None => fail("the stress collector was not started"),
    }
}

fn this_thread() -> libc::pthread_t {
    // SAFETY: it has no preconditions.
    unsafe { libc::pthread_self() }
}

extern "C" fn report() {
    let collector = COLLECTOR.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(Collector {
        mover,
        frames,
        moved_objects,
        ..
    }) = &*collector
    {
        say(format_args!(
            "{} collections walked {frames} frames, and moved {} roots and {moved_objects} objects",
            mover.heap.collections, mover.moved_roots
        ));
        if *moved_objects == 0 {
            say("no object moved, so this run tested no root");
        }
    }
}

/// Prints a message after all that the program has printed.
fn say(message: impl Display) {
    // SAFETY: a null stream means all of them.
    unsafe { libc::fflush(ptr::null_mut()) };
    _ = writeln!(io::stderr(), "tenure: {message}");
}

fn fail(message: impl Display) -> ! {
    say(format_args!("error: {message}"));
    // SAFETY: it has no preconditions. Exit handlers are skipped, as the heap cannot be trusted.
    unsafe { libc::_exit(FAILURE_STATUS) }
}
