//! The program's stacks and roots, and stopping it for a collection.

use std::ptr;
use std::sync::atomic::AtomicBool;
use std::sync::{LazyLock, Mutex, OnceLock};
use std::time::Instant;

use super::statistics::{self, Outcome};
use super::{fail, heap, lock, turns};
use crate::{ChainFinder, Context, Fibers, Roots};

static FIBERS: OnceLock<Fibers> = OnceLock::new();
static ROOTS: LazyLock<Mutex<Roots>> = LazyLock::new(Mutex::default);

/// What has happened to a stack. One that is suspended goes by the address of its context.
#[derive(Clone, Copy)]
pub enum Stack {
    /// This thread runs a new one, whose managed frames lie below this address.
    Entered(usize),
    /// The one that this thread ran is suspended.
    Suspended(usize),
    /// This thread runs it again.
    Resumed(usize),
    /// It will never run again.
    Forgotten(usize),
}

/// # Safety
/// As for [`Fibers::with_chain`].
pub(super) unsafe fn start(chain: ChainFinder) {
    // SAFETY: the caller's promise.
    FIBERS.get_or_init(|| unsafe { Fibers::with_chain(chain) });
    // The files of the program's tables are in place now.
    LazyLock::force(&ROOTS);
}

/// During a collection, these are all the stacks that have managed frames.
pub fn fibers() -> &'static Fibers {
    let fibers = FIBERS.get();
    fibers.unwrap_or_else(|| fail("the collector was not started"))
}

/// Lends the collector's root finder. Outside a collection, change it only [`while_running`].
pub fn with_roots<R>(action: impl FnOnce(&mut Roots) -> R) -> R {
    action(&mut lock(&ROOTS))
}

/// Keeps collections away from `action`, which must reach no safepoint. Any thread may call this.
pub fn while_running<R>(action: impl FnOnce() -> R) -> R {
    if turns::is_running() {
        return action();
    }
    turns::enter(0);
    let result = action();
    turns::leave();
    result
}

/// Lets other threads run or collect, and returns when at least `ended` collections are over.
pub fn park(ended: u64) {
    suspend(ended, |_| ());
}

/// Lets other threads run or collect during `action`, which may itself be a collection.
pub fn park_during(action: impl FnOnce()) {
    suspend(0, |_| action());
}

/// This stack waits among the [`fibers`] until `away` returns, and at least `ended` collections are over.
pub(super) fn suspend<R>(ended: u64, away: impl FnOnce(&Context) -> R) -> R {
    fibers().suspend(|stack| {
        let address = ptr::from_ref(stack) as usize;
        // A scheduler's thread that runs no managed code is not running, and need not be afterwards.
        let _resumes = turns::is_running().then(|| {
            heap().follow(Stack::Suspended(address));
            turns::leave();
            OnDrop(move || {
                turns::enter(ended);
                heap().follow(Stack::Resumed(address));
            })
        });
        away(stack)
    })
}

/// A collection. No thread runs managed code while it lasts.
pub struct Pause {
    began: Instant,
    was_running: bool,
    request: &'static AtomicBool,
}

impl Pause {
    /// Raises the flag that polls read, and waits until every other thread is parked, suspended or detached.
    /// Nothing, if more than `seen` collections have ended by the time that this one could begin.
    pub fn begin(request: &'static AtomicBool, seen: Option<u64>) -> Option<Self> {
        let (began, was_running) = (Instant::now(), turns::is_running());
        turns::close(was_running, request, seen).then(|| {
            turns::set_running(false);
            Self {
                began,
                was_running,
                request,
            }
        })
    }

    /// Lets the threads go on. If one of them began the pause, it must end it too.
    pub fn end(self, outcome: Outcome) {
        statistics::record(outcome, self.began.elapsed());
        turns::open(self.request);
        turns::set_running(self.was_running);
    }
}

/// Runs a function, also when a library unwinds a fiber to destroy it.
pub(super) struct OnDrop<F: FnMut()>(pub(super) F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}
