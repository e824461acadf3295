//! A collector for finding lost references.
//!
//! At every allocation and poll it copies each live object to an address that was never used, and
//! revokes the old ones. The first use of a stale reference then ends the process with status 70
//! and a message. It also checks the program's layout and write barriers. At exit it prints what it
//! moved, so that a run that tested nothing is visible.
//!
//! Threads take turns, and change at safepoints. [`collector`] has the functions that programs call.

mod audit;
mod fault;
mod heap;
mod mover;
mod stacks;

use std::hint::black_box;
use std::num::NonZeroU64;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use crate::ChainFinder;
use crate::collector::{self, Pause, Stack, Turns, fail, lock, say};
use mover::Mover;

/// A thread keeps its turn until it collects, or for this many safepoints.
const LONGEST_TURN: u64 = 64;

static STRESS: OnceLock<Stress> = OnceLock::new();
static REPORTS_AT_EXIT: AtomicBool = AtomicBool::new(true);

struct Stress {
    mover: Mutex<Mover>,
    every: NonZeroU64,
    safepoints: AtomicU64,
    limit: AtomicUsize,
}

/// Starts the collector on this thread. It will collect at `every`th allocation or poll. It takes
/// over `SIGSEGV` and `SIGBUS`.
///
/// # Safety
/// As for [`Fibers::with_chain`](crate::Fibers::with_chain).
pub unsafe fn start(every: NonZeroU64, chain: ChainFinder) {
    let stress = STRESS.get_or_init(|| Stress {
        mover: Mutex::default(),
        every,
        safepoints: AtomicU64::new(0),
        limit: AtomicUsize::new(usize::MAX),
    });
    // SAFETY: the caller's promise.
    unsafe { collector::start(stress, chain) };
    fault::install();
    // SAFETY: `report` is a plain function, which lives as long as the process.
    unsafe { libc::atexit(report) };
}

/// Drops the report at exit, for a program that never ran.
pub fn cancel() {
    REPORTS_AT_EXIT.store(false, Relaxed);
}

impl Stress {
    /// Collects, and keeps the turn.
    ///
    /// # Safety
    /// As for [`collector::Heap::collect`].
    unsafe fn move_all(&self) {
        collector::fibers().suspend(|_| {
            // No poll reads it, since no other thread runs.
            static REQUEST: AtomicBool = AtomicBool::new(false);
            let pause = Pause::begin(&REQUEST, None).expect("it has no condition");
            // SAFETY: the caller's promise; the other stacks wait for their turn.
            let outcome = unsafe { lock(&self.mover).collect() };
            pause.end(outcome);
        });
        dirty_stack();
    }

    fn has_room(&self, bytes: usize) -> bool {
        lock(&self.mover).heap.bytes() + bytes <= self.limit.load(Relaxed)
    }
}

impl collector::Heap for Stress {
    fn turns(&self) -> Turns {
        Turns::OneByOne
    }

    fn confine(&self, reach: usize, is_base_zero: bool) -> usize {
        lock(&self.mover).heap.confine(reach, is_base_zero)
    }

    fn use_barrier(&self, is_present: bool) {
        if is_present {
            lock(&self.mover).audit.get_or_insert_default();
        }
    }

    fn limit(&self, bytes: usize) {
        self.limit.store(bytes, Relaxed);
    }

    unsafe fn allocate(&self, header: usize, bytes: usize) -> Option<usize> {
        // SAFETY: the caller's promise.
        unsafe {
            self.poll();
            if !self.has_room(bytes) {
                self.move_all();
            }
        }
        let allocate = || lock(&self.mover).heap.allocate(header, bytes);
        self.has_room(bytes).then(allocate)
    }

    unsafe fn poll(&self) {
        let count = self.safepoints.fetch_add(1, Relaxed) + 1;
        if count % self.every == 0 {
            // SAFETY: the caller's promise.
            unsafe { self.collect() };
        } else if count.is_multiple_of(LONGEST_TURN) {
            pass_turn();
        }
    }

    unsafe fn collect(&self) {
        pass_turn();
        // SAFETY: the caller's promise.
        unsafe { self.move_all() };
    }

    fn object(&self, reference: usize) -> Option<usize> {
        lock(&self.mover).checked_object(reference)
    }

    fn write(&self, object: usize, slot: usize) {
        let mover = &mut *lock(&self.mover);
        let Some(extent) = mover.heap.extent_of(object) else {
            // It may be static, or lie in a frame.
            if mover.checked_object(object).is_some() {
                fail("the write barrier was given an object with its tag");
            }
            return;
        };
        // An empty copy may start at the end.
        if !(extent.start..=extent.end).contains(&slot) {
            fail(format_args!(
                "the write barrier was given a slot, {slot:#x}, outside its object at {object:#x}"
            ));
        }
        if let Some(audit) = &mut mover.audit {
            audit.note_barrier(object);
        }
    }

    fn pin(&self, object: usize) -> bool {
        lock(&self.mover).heap.set_pinned(object, true)
    }

    unsafe fn make_pinnable(&self, object: usize) {
        lock(&self.mover).heap.isolate(object);
        // SAFETY: the caller's promise.
        unsafe { self.move_all() };
    }

    fn unpin(&self, object: usize) {
        lock(&self.mover).heap.set_pinned(object, false);
    }

    fn follow(&self, stack: Stack) {
        lock(&self.mover).stacks.follow(stack);
    }
}

fn pass_turn() {
    if collector::is_wanted() {
        collector::park(0);
    }
}

/// Fills the unused stack, so that a root that was never written is not null by luck.
#[inline(never)]
fn dirty_stack() {
    black_box(&mut [0xDA_u8; 4096]);
}

extern "C" fn report() {
    let Some(stress) = STRESS.get().filter(|_| REPORTS_AT_EXIT.load(Relaxed)) else {
        return;
    };
    let mover = lock(&stress.mover);
    say(format_args!(
        "{} collections walked {} frames, and moved {} roots and {} objects",
        collector::collections(),
        mover.frames,
        mover.moved_roots,
        mover.moved_objects
    ));
    if mover.moved_objects == 0 {
        say("no object moved, so this run tested no root");
    }
}
