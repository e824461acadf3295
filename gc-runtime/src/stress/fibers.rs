//! Fibers, and threads that take turns.
//!
//! One stack runs at a time. A thread gets the turn when it enters or resumes a stack, and gives it up
//! when that is suspended or ends. So a collection finds every other stack suspended.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::hint::black_box;
use std::ops::Range;
use std::ptr;
use std::sync::{Condvar, OnceLock, PoisonError};
use std::time::Duration;

use super::{COLLECTOR, fail, this_thread, with_any_thread};
use crate::{Context, Fibers};

/// How long a thread waits for one that makes no progress.
const PATIENCE: Duration = Duration::from_secs(10);

pub(super) static FIBERS: OnceLock<Fibers> = OnceLock::new();
static TURN_IS_FREE: Condvar = Condvar::new();

/// Where the frames of the program lie, which may hold objects too.
#[derive(Default)]
pub(super) struct Stacks {
    pub(super) running: Range<usize>,
    /// The end of each, by the address of its context.
    suspended: BTreeMap<usize, usize>,
}

impl Stacks {
    pub(super) fn ending_at(end: usize) -> Self {
        Self {
            running: 0..end,
            ..Self::default()
        }
    }

    pub(super) fn contains(&self, address: &usize) -> bool {
        let below = self.suspended.range(..=address).next_back();
        self.running.contains(address) || below.is_some_and(|(_, end)| address < end)
    }
}

pub(super) fn fibers() -> &'static Fibers {
    let fibers = FIBERS.get();
    fibers.unwrap_or_else(|| fail("the stress collector was not started"))
}

/// Calls `body` as the oldest frame of a fiber or a thread, as [`Fibers::enter`] does.
///
/// # Safety
/// `body` must accept `data`.
pub unsafe extern "C-unwind" fn enter_fiber(
    body: unsafe extern "C-unwind" fn(data: *mut c_void),
    data: *mut c_void,
) {
    take_turn(ptr::from_ref(black_box(&data)) as usize, None);
    let _ends = OnDrop(|| _ = give_up_turn(None));
    // SAFETY: the caller's promise.
    fibers().enter(|| unsafe { body(data) });
}

/// Suspends this stack while `away` switches to another or blocks, as [`Fibers::suspend`] does.
///
/// # Safety
/// `away` must accept `data`.
pub unsafe extern "C-unwind" fn suspend_fiber(
    away: unsafe extern "C-unwind" fn(stack: *const Context, data: *mut c_void),
    data: *mut c_void,
) {
    fibers().suspend(|stack| {
        let address = ptr::from_ref(stack) as usize;
        // A scheduler's thread that runs no managed code has no turn, and needs none.
        let end = give_up_turn(Some(address));
        let _resumes = OnDrop(|| {
            if let Some(end) = end {
                take_turn(end, Some(address));
            }
        });
        // SAFETY: the caller's promise.
        unsafe { away(stack, data) }
    });
}

/// Drops a suspended stack that will never be resumed, as [`Fibers::forget`] does.
pub extern "C" fn forget_fiber(stack: *const Context) {
    with_any_thread(|collector| {
        collector.mover.stack.suspended.remove(&(stack as usize));
        if !fibers().forget(stack) {
            fail("tenure_forget_fiber: this stack is not suspended");
        }
    });
}

/// Waits until no stack runs. `end` is that of the one that will, and `context` its last suspension.
fn take_turn(end: usize, context: Option<usize>) {
    let mut guard = COLLECTOR.lock().unwrap_or_else(PoisonError::into_inner);
    let mut stalled_at = None;
    while let Some(collector) = guard.as_mut() {
        let progress = (collector.safepoints, collector.turns);
        match collector.thread {
            None => {
                collector.thread = Some(this_thread());
                collector.turns += 1;
                let stacks = &mut collector.mover.stack;
                stacks.running.end = end;
                context.and_then(|it| stacks.suspended.remove(&it));
                return;
            }
            Some(thread) if thread == this_thread() => {
                fail("the program left a stack outside tenure_suspend_fiber, so its roots are lost")
            }
            Some(_) if stalled_at == Some(progress) => fail(
                "a thread waits for one that reaches no safepoint: block only inside tenure_suspend_fiber",
            ),
            Some(_) => {}
        }
        let woken = TURN_IS_FREE.wait_timeout(guard, PATIENCE);
        let (again, wait) = woken.unwrap_or_else(PoisonError::into_inner);
        (guard, stalled_at) = (again, wait.timed_out().then_some(progress));
    }
}

/// Returns the end of the stack that ran, unless this thread did not have the turn.
fn give_up_turn(context: Option<usize>) -> Option<usize> {
    with_any_thread(|collector| {
        collector.thread.take_if(|it| *it == this_thread())?;
        TURN_IS_FREE.notify_one();
        let stacks = &mut collector.mover.stack;
        let end = stacks.running.end;
        stacks.suspended.extend(context.map(|start| (start, end)));
        Some(end)
    })
}

struct OnDrop<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}
