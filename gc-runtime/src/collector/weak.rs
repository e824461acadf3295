//! Settling the [ties](super::ties) of a collection, once it has traced all that the roots reach.
//!
//! 1. The values of ephemerons and the frames of coroutines are traced as their objects are reached.
//!    Each waits for one object at a time, so a chain of them takes linear time.
//! 2. When that finds nothing more, weak fields of unreached objects become null.
//! 3. Unreached objects with finalizers are traced, which may lead back to the first step.
//! 4. The tables learn the new addresses.

use std::ffi::c_void;
use std::{mem, ptr};

use rustc_hash::FxHashMap;

use super::ties::{Finalizer, OwnedFrame, Weak, ties};
use super::{Slot, WORD, model};
use crate::trace_frame;

/// A collection that is under way. Objects go by the addresses that they had when it began.
pub trait Tracer {
    /// As [`Heap::object`](super::Heap::object).
    fn object(&self, reference: usize) -> Option<usize>;

    /// Where an object is now, if it has been reached.
    fn survivor(&self, object: usize) -> Option<usize>;

    /// Updates a slot. What its object leads to is traced before the next [`Sweep::step`].
    ///
    /// # Safety
    /// The slot must be valid, and not yet updated.
    unsafe fn retain(&mut self, slot: Slot);

    /// At least the objects that have been reached since the last call. The first call starts the record.
    fn newly_reached(&mut self) -> Vec<usize>;
}

/// What is traced only if its owner is.
#[derive(Clone, Copy)]
enum Dependent {
    Ephemeron { owner: usize, offset: isize },
    Frame { owner: usize, table: usize },
}

/// The ties that one collection must settle.
pub struct Sweep {
    weak: Vec<((usize, isize), Weak)>,
    hashes: Vec<(usize, u64)>,
    finalizers: Vec<(u64, Finalizer)>,
    frames: FxHashMap<usize, OwnedFrame>,
    unseen: Vec<Dependent>,
    /// By the object that each waits for.
    waiting: FxHashMap<usize, Vec<Dependent>>,
    has_revived: bool,
}

impl Sweep {
    /// After a minor collection every survivor must be old, and stay where it is until a full one.
    pub fn begin(is_full: bool) -> Self {
        let mut ties = ties();
        let (weak, frames) = (ties.weak.take(is_full), mem::take(&mut ties.frames));
        let ephemerons = weak.iter().filter(|(_, kind)| *kind == Weak::WithValue);
        let ephemerons =
            ephemerons.map(|&((owner, offset), _)| Dependent::Ephemeron { owner, offset });
        let owned = frames.iter().map(|(&owner, frame)| Dependent::Frame {
            owner,
            table: frame.table,
        });
        Self {
            unseen: ephemerons.chain(owned).collect(),
            weak,
            frames,
            hashes: ties.hashes.take(is_full),
            finalizers: ties.finalizers.take(is_full),
            waiting: FxHashMap::default(),
            has_revived: false,
        }
    }

    /// Keeps every object with a finalizer, for a full collection to judge beside the old ones.
    ///
    /// # Safety
    /// As for [`Sweep::step`].
    pub unsafe fn spare_finalizable(&self, tracer: &mut impl Tracer) {
        for (_, finalizer) in &self.finalizers {
            let mut copy = finalizer.reference;
            // SAFETY: the slot is a local.
            unsafe { tracer.retain(Slot::whole(ptr::from_mut(&mut copy) as usize)) };
        }
    }

    /// Call it whenever the collector has nothing left to trace, until it returns false.
    ///
    /// # Safety
    /// The objects that have not been moved must still be intact, the unreached ones too.
    pub unsafe fn step(&mut self, tracer: &mut impl Tracer) -> bool {
        // SAFETY: the caller's promise.
        unsafe {
            if self.trace_dependents(tracer) {
                return true;
            }
            if !mem::replace(&mut self.has_revived, true) {
                self.clear_weak_fields(tracer);
                if self.revive(tracer) {
                    return true;
                }
            }
            self.settle(tracer);
        }
        false
    }

    /// Returns whether there was any to trace.
    unsafe fn trace_dependents(&mut self, tracer: &mut impl Tracer) -> bool {
        let mut woken = mem::take(&mut self.unseen);
        if !woken.is_empty() || !self.waiting.is_empty() {
            let reached = tracer.newly_reached().into_iter();
            woken.extend(reached.filter_map(|it| self.waiting.remove(&it)).flatten());
        }
        let mut has_traced = false;
        for dependent in woken {
            // SAFETY: the promise of `step`.
            match unsafe { dependent.trace(tracer) } {
                Ok(()) => has_traced = true,
                Err(awaited) => self.waiting.entry(awaited).or_default().push(dependent),
            }
        }
        has_traced
    }

    /// Also in unreached owners, since a finalizer may yet read them.
    unsafe fn clear_weak_fields(&self, tracer: &impl Tracer) {
        for &((owner, offset), kind) in &self.weak {
            let key = field(tracer.survivor(owner).unwrap_or(owner), offset);
            // SAFETY: the promise of `step`.
            unsafe {
                if follow(tracer, *key).is_err() {
                    key.write_bytes(0, 1 + usize::from(kind == Weak::WithValue));
                }
            }
        }
    }

    /// Returns whether any finalizer has become due.
    unsafe fn revive(&mut self, tracer: &mut impl Tracer) -> bool {
        // All are judged first: one that another's object refers to is due as well.
        let is_due = |(_, it): &mut (u64, Finalizer)| follow(tracer, it.reference).is_err();
        let mut due: Vec<_> = self.finalizers.extract_if(.., is_due).collect();
        due.sort_unstable_by_key(|&(number, _)| number);
        for (_, finalizer) in &mut due {
            let slot = ptr::from_mut(&mut finalizer.reference) as usize;
            // SAFETY: the slot is a field of the finalizer.
            unsafe { tracer.retain(Slot::whole(slot)) };
        }
        let is_any_due = !due.is_empty();
        ties().due.extend(due.into_iter().map(|(_, it)| it));
        is_any_due
    }

    unsafe fn settle(&mut self, tracer: &impl Tracer) {
        let mut ties = ties();
        for ((owner, offset), kind) in self.weak.drain(..) {
            let Some(owner) = tracer.survivor(owner) else {
                continue;
            };
            // SAFETY: the promise of `step`.
            let key = unsafe { &mut *field(owner, offset) };
            *key = follow(tracer, *key).unwrap_or(0);
            if *key != 0 || kind == Weak::WithValue {
                ties.weak.settled.insert((owner, offset), kind);
            }
        }
        let hashes = self.hashes.drain(..);
        let hashes = hashes.filter_map(|(object, hash)| Some((tracer.survivor(object)?, hash)));
        ties.hashes.settled.extend(hashes);
        for (number, mut finalizer) in self.finalizers.drain(..) {
            finalizer.reference = follow(tracer, finalizer.reference).unwrap_or(0);
            ties.finalizers.settled.insert(number, finalizer);
        }
        for (owner, frame) in self.frames.drain() {
            match tracer.survivor(owner) {
                Some(owner) => _ = ties.frames.insert(owner, frame),
                // SAFETY: the promise of `own_frame`.
                None => unsafe { libc::free(frame.memory as *mut c_void) },
            }
        }
    }
}

impl Dependent {
    /// Traces it, or names the object that it must wait for.
    unsafe fn trace(self, tracer: &mut impl Tracer) -> Result<(), usize> {
        // SAFETY: the promises of `step` and `own_frame`.
        unsafe {
            match self {
                Self::Ephemeron { owner, offset } => {
                    let key = field(tracer.survivor(owner).ok_or(owner)?, offset);
                    follow(tracer, *key)?;
                    tracer.retain(Slot::whole(key as usize + WORD));
                }
                Self::Frame { owner, table } => {
                    tracer.survivor(owner).ok_or(owner)?;
                    trace_frame(table as *const c_void, |root| {
                        tracer.retain(model().encodings.root(root));
                    });
                }
            }
        }
        Ok(())
    }
}

fn field(object: usize, offset: isize) -> *mut usize {
    object.wrapping_add_signed(offset) as *mut usize
}

/// What a reference is after this collection, or else its object, which has not been reached.
fn follow(tracer: &impl Tracer, reference: usize) -> Result<usize, usize> {
    match tracer.object(reference) {
        None => Ok(reference),
        Some(object) => Ok(tracer.survivor(object).ok_or(object)? | (reference ^ object)),
    }
}
