//! A collector for finding lost references, in programs that run on one stack at a time.
//!
//! At every allocation and poll it copies each live object to an address that was never used, and
//! revokes the old ones. The first use of a stale reference then ends the process with status 70
//! and a message. At exit it prints what it moved, so that a run that tested nothing is visible.
//!
//! `tenure run` and the static library `tenure-stress` export these functions with the prefix
//! `tenure_`. Call [`start`] before the others.

mod encodings;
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

use crate::stackmap::Space;
use crate::walk::Objects;
use crate::{ChainFinder, Fibers, Root, Roots, capture, trace_frame};
use encodings::Encodings;
pub use encodings::{use_compression, use_tags};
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
    encodings: Encodings,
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
        .saturating_mul(with_collector(|collector| {
            collector.mover.encodings.field_size()
        }))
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
                roots.visit(thread, |root| mover.update_root(root, "a stack root"))
            });
            self.frames += walk.unwrap_or_else(|error| fail(error)).frames;
            let walk = roots.visit_fibers(fibers::fibers(), |root| {
                mover.update_root(root, "a root of a suspended stack");
            });
            self.frames += walk.unwrap_or_else(|error| fail(error)).frames;
            roots.visit_globals(|root| mover.update_root(root, "a global root"));
            let mut scanned = 0;
            while let Some((fields, count)) = mover.heap.fields_of_copy(scanned) {
                for field in 0..count {
                    mover.update_field(fields.byte_add(field * mover.encodings.field_size()));
                }
                scanned += 1;
                while let Some(table) = mover.heap.untraced.pop() {
                    trace_frame(table as *const _, |root| {
                        mover.update_root(root, "a reference in an owned frame");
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
    unsafe fn update_root(&mut self, root: Root, holder: &str) {
        // SAFETY: the caller's promise.
        self.moved_roots += u64::from(unsafe {
            match root.space.is_some_and(|it| it.is_compressed) {
                true => self.update_narrow(root.slot.cast(), holder),
                false => self.update(root.slot, root.space, holder),
            }
        });
    }

    /// # Safety
    /// As for `update`.
    unsafe fn update_field(&mut self, slot: *mut usize) {
        let holder = "a field of an object";
        // SAFETY: the caller's promise.
        unsafe {
            match self.encodings.compression {
                Some(_) => self.update_narrow(slot.cast(), holder),
                None => self.update(slot, None, holder),
            }
        };
    }

    /// # Safety
    /// As for `update`.
    unsafe fn update_narrow(&mut self, slot: *mut u32, holder: &str) -> bool {
        let Some(compression) = self.encodings.compression else {
            fail("a root is compressed, and nothing called tenure_use_compression");
        };
        // SAFETY: the caller's promise.
        unsafe {
            let mut wide = compression.expand(slot.read_unaligned());
            let has_moved = self.update(&raw mut wide, None, holder);
            if has_moved {
                slot.write_unaligned(compression.compress(wide));
            }
            has_moved
        }
    }

    /// Returns whether the slot's object moved.
    ///
    /// # Safety
    /// The slot must be valid.
    unsafe fn update(&mut self, slot: *mut usize, space: Option<Space>, holder: &str) -> bool {
        // SAFETY: the caller's promise.
        let value = unsafe { slot.read_unaligned() };
        let mut lowest = usize::MAX;
        for address in self.encodings.addresses(value, space) {
            if let Some(copy) = self.heap.forward(address) {
                // SAFETY: the caller's promise.
                unsafe { slot.write_unaligned(copy | (value ^ address)) };
                return true;
            }
            lowest = lowest.min(address);
        }
        if lowest >= FIRST_PAGE {
            self.check_immobile(lowest, holder);
        }
        false
    }

    /// Accepts static objects, those in live frames, and, unless it was told of tags, odd values outside the heap.
    fn check_immobile(&self, reference: usize, holder: &str) {
        let tagged =
            !self.encodings.has_tags() && reference % 2 == 1 && !self.heap.is_current(reference);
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
