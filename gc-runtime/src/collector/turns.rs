//! Which threads may use the heap now.
//!
//! A thread is running or not. One that is not touches no object, and its frames, if it has any,
//! are among the suspended stacks. A collection starts when no thread runs.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::{fail, heap, lock};

/// How long a thread waits for its turn while no other thread gets one.
const PATIENCE: Duration = Duration::from_secs(10);

/// How threads share a heap.
#[derive(Clone, Copy, PartialEq)]
pub enum Turns {
    /// All run at once, and stop for each collection.
    Together,
    /// One runs at a time, in the order in which they asked.
    OneByOne,
}

struct Gate {
    running: usize,
    is_closed: bool,
    tickets: u64,
    served: u64,
    /// Waking nobody would still cost a system call.
    sleepers: usize,
}

static GATE: Mutex<Gate> = Mutex::new(Gate {
    running: 0,
    is_closed: false,
    tickets: 0,
    served: 0,
    sleepers: 0,
});
static CHANGED: Condvar = Condvar::new();
static COLLECTIONS: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static IS_RUNNING: Cell<bool> = const { Cell::new(false) };
}

// A fiber may come back on another thread, so no caller may keep the address of the variable.
#[inline(never)]
pub(super) fn is_running() -> bool {
    IS_RUNNING.get()
}

#[inline(never)]
pub(super) fn set_running(is_running: bool) {
    IS_RUNNING.set(is_running);
}

/// The number of collections that have ended.
pub fn collections() -> u64 {
    COLLECTIONS.load(Ordering::Acquire)
}

/// Whether another thread waits for its turn.
pub fn is_wanted() -> bool {
    let gate = lock(&GATE);
    gate.tickets > gate.served + 1
}

/// Waits until this thread may run, and at least `ended` collections are over.
pub(super) fn enter(ended: u64) {
    if is_running() {
        fail("the program left a stack outside tenure_suspend_fiber, so its roots are lost");
    }
    let mut gate = match heap().turns() {
        Turns::Together => wait(lock(&GATE), |gate| {
            !gate.is_closed && collections() >= ended
        }),
        Turns::OneByOne => wait_for_turn(),
    };
    gate.running += 1;
    set_running(true);
}

pub(super) fn leave() {
    set_running(false);
    let mut gate = lock(&GATE);
    gate.running -= 1;
    gate.served += 1;
    wake(&gate);
}

/// Raises `request`, and returns once no other thread runs. None will until `open`. If there has been a
/// collection after the first `seen`, it does nothing and returns false.
pub(super) fn close(is_caller_running: bool, request: &AtomicBool, seen: Option<u64>) -> bool {
    let mut gate = wait(lock(&GATE), |gate| !gate.is_closed);
    if seen.is_some_and(|it| it != collections()) {
        return false;
    }
    gate.is_closed = true;
    request.store(true, Ordering::Relaxed);
    let own = usize::from(is_caller_running);
    drop(wait(gate, |gate| gate.running == own));
    true
}

/// Ends a collection.
pub(super) fn open(request: &AtomicBool) {
    let mut gate = lock(&GATE);
    COLLECTIONS.fetch_add(1, Ordering::Release);
    request.store(false, Ordering::Relaxed);
    gate.is_closed = false;
    wake(&gate);
}

fn wake(gate: &Gate) {
    if gate.sleepers > 0 {
        CHANGED.notify_all();
    }
}

fn wait(mut gate: MutexGuard<Gate>, is_ready: impl Fn(&Gate) -> bool) -> MutexGuard<Gate> {
    gate.sleepers += 1;
    let woken = CHANGED.wait_while(gate, |gate| !is_ready(gate));
    gate = woken.unwrap_or_else(PoisonError::into_inner);
    gate.sleepers -= 1;
    gate
}

fn wait_for_turn() -> MutexGuard<'static, Gate> {
    let mut gate = lock(&GATE);
    let ticket = gate.tickets;
    gate.tickets += 1;
    gate.sleepers += 1;
    while gate.served != ticket {
        let progress = (gate.served, collections());
        let woken = CHANGED.wait_timeout_while(gate, PATIENCE, |gate| gate.served == progress.0);
        (gate, _) = woken.unwrap_or_else(PoisonError::into_inner);
        if (gate.served, collections()) == progress && !gate.is_closed {
            fail(
                "a thread waits for one that reaches no safepoint: block only inside \
                 tenure_suspend_fiber or tenure_blocking",
            );
        }
    }
    gate.sleepers -= 1;
    gate
}
