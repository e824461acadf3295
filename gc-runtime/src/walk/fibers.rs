//! Stacks that a scheduler switches between.

use std::collections::HashSet;
use std::ptr;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashSet};

use super::base::call_as_base;
use super::{Context, ShadowFrame, capture};

/// Gives the address of the calling thread's `llvm_gc_root_chain`, or null if there is none.
pub type ChainFinder = unsafe extern "C" fn() -> *mut *const ShadowFrame;

/// The stacks that are suspended. Any thread may use it, and any library may switch the stacks.
///
/// Start each fiber in [`enter`](Self::enter), and make each switch in [`suspend`](Self::suspend).
/// [`Roots::visit_fibers`](super::Roots::visit_fibers) then finds the roots of those that wait.
#[derive(Debug, Default)]
pub struct Fibers {
    chain: Option<ChainFinder>,
    /// The addresses of contexts. No link lies on a stack, so one that is freed harms no other.
    suspended: Mutex<FxHashSet<usize>>,
}

impl Fibers {
    /// For a program without shadow frames.
    pub const fn new() -> Self {
        Self {
            chain: None,
            suspended: Mutex::new(HashSet::with_hasher(FxBuildHasher)),
        }
    }

    /// Also gives each stack a shadow chain of its own.
    ///
    /// # Safety
    /// `chain` must be as its type says, on any thread. Lowering defines `tenure_root_chain` so.
    pub const unsafe fn with_chain(chain: ChainFinder) -> Self {
        let mut fibers = Self::new();
        fibers.chain = Some(chain);
        fibers
    }

    /// Calls `body` as the oldest frame of a new stack: walks end there.
    pub fn enter<R>(&self, body: impl FnOnce() -> R) -> R {
        self.replace_chain(ptr::null());
        call_as_base(body)
    }

    /// Calls `away`, which switches to another stack and returns when one switches back, on any
    /// thread. Until then this stack is suspended, whether it is a fiber's or a thread's own.
    pub fn suspend<R>(&self, away: impl FnOnce(&Context) -> R) -> R {
        capture(self.replace_chain(ptr::null()), |stack| {
            self.lock().insert(ptr::from_ref(stack) as usize);
            let _resumes = Resumption(self, stack);
            call_as_base(|| away(stack))
        })
    }

    /// Drops a stack that will never be resumed, before its memory is freed. `stack` is what its
    /// `away` got. Returns whether it was suspended.
    pub fn forget(&self, stack: *const Context) -> bool {
        const FEW: usize = 64;
        let mut suspended = self.lock();
        let was_suspended = suspended.remove(&(stack as usize));
        // A visit takes time for empty places too.
        let enough = 2 * suspended.len() + FEW;
        if suspended.capacity() > 4 * enough {
            suspended.shrink_to(enough);
        }
        was_suspended
    }

    /// None of them can go on while the result exists.
    pub(super) fn lock(&self) -> MutexGuard<'_, FxHashSet<usize>> {
        let suspended = self.suspended.lock();
        suspended.unwrap_or_else(PoisonError::into_inner)
    }

    /// Asks for the address each time, since the thread may have changed.
    fn replace_chain(&self, newest: *const ShadowFrame) -> *const ShadowFrame {
        // SAFETY: the promise of `with_chain`.
        let chain = self.chain.and_then(|find| unsafe { find().as_mut() });
        chain.map_or(ptr::null(), |chain| std::mem::replace(chain, newest))
    }
}

/// Ends a suspension, also when a library unwinds a fiber to destroy it.
struct Resumption<'a>(&'a Fibers, &'a Context);

impl Drop for Resumption<'_> {
    fn drop(&mut self) {
        let Self(fibers, stack) = *self;
        fibers.forget(stack);
        fibers.replace_chain(stack.shadow_stack as *const ShadowFrame);
    }
}
