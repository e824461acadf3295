//! A growable array whose elements never move, so that threads can read it while others add to it.
//!
//! Every lookup of a type, a constant or a global passes through here. One atomic word says whether
//! a slot is filled and by which occupant; safe building blocks need three, and 16 more bytes.

use std::alloc::{self, Layout};
use std::cell::UnsafeCell;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU32};

/// A state is a generation, whose two low bits are clear, plus one of these. All zeros is vacant.
const RESERVED: u32 = 1;
const FILLING: u32 = 2;
const FILLED: u32 = 3;
const PHASE: u32 = 3;

/// The distance between successive generations.
pub(super) const GENERATION_STEP: u32 = PHASE + 1;

pub(super) struct Slot<T> {
    state: AtomicU32,
    /// How often it has been emptied.
    pub(super) vacated: u32,
    /// Initialised exactly while the phase is `FILLED`.
    value: UnsafeCell<MaybeUninit<T>>,
}

impl<T> Slot<T> {
    /// Promises a vacant slot to a generation.
    pub(super) fn reserve(&self, generation: u32) {
        let reserved = generation & !PHASE | RESERVED;
        let was = self.state.compare_exchange(0, reserved, Relaxed, Relaxed);
        assert!(was.is_ok(), "only a vacant slot is handed out");
    }

    /// Returns false unless the slot is reserved for this generation.
    pub(super) fn fill(&self, generation: u32, value: T) -> bool {
        let generation = generation & !PHASE;
        let (from, to) = (generation | RESERVED, generation | FILLING);
        let won = self
            .state
            .compare_exchange(from, to, Acquire, Relaxed)
            .is_ok();
        if won {
            // SAFETY: only the thread that entered `FILLING` writes, and none reads before `FILLED`.
            unsafe { (*self.value.get()).write(value) };
            self.state.store(generation | FILLED, Release);
        }
        won
    }

    /// The occupant and its generation.
    #[inline]
    pub(super) fn occupant(&self) -> Option<(u32, &T)> {
        let state = self.state.load(Acquire);
        // SAFETY: the value was written before `FILLED` was released, and only `&mut self` changes it.
        let value = || unsafe { (*self.value.get()).assume_init_ref() };
        (state & PHASE == FILLED).then(|| (state & !PHASE, value()))
    }

    /// The occupant, if it is of this generation.
    #[inline]
    pub(super) fn get(&self, generation: u32) -> Option<&T> {
        let is_filled = self.state.load(Acquire) == generation | FILLED;
        // SAFETY: as in `occupant`.
        is_filled.then(|| unsafe { (*self.value.get()).assume_init_ref() })
    }

    pub(super) fn get_mut(&mut self, generation: u32) -> Option<&mut T> {
        self.get(generation)?;
        // SAFETY: the phase is `FILLED`.
        Some(unsafe { self.value.get_mut().assume_init_mut() })
    }

    /// Makes the slot vacant, if it has an occupant.
    pub(super) fn take(&mut self) -> Option<T> {
        self.occupant()?;
        *self.state.get_mut() = 0;
        self.vacated = self.vacated.wrapping_add(1);
        // SAFETY: the phase was `FILLED`, and since it no longer is, the value is not read again.
        Some(unsafe { self.value.get_mut().assume_init_read() })
    }
}

const FIRST_BUCKET_BITS: u32 = 6;
const BUCKETS: usize = (33 - FIRST_BUCKET_BITS) as usize;

/// Buckets of doubling size. They are allocated zeroed, so untouched pages cost no memory.
pub(super) struct Slots<T> {
    buckets: [AtomicPtr<Slot<T>>; BUCKETS],
    owns: PhantomData<Slot<T>>,
}

// SAFETY: through `&self` a thread can move a `T` in and borrow one, as with `OnceLock<T>`.
unsafe impl<T: Send + Sync> Sync for Slots<T> {}

impl<T> Default for Slots<T> {
    fn default() -> Self {
        Self {
            buckets: [const { AtomicPtr::new(ptr::null_mut()) }; BUCKETS],
            owns: PhantomData,
        }
    }
}

/// The bucket of an index, and its place there, which is below that bucket's length.
#[inline]
fn locate(index: u32) -> (usize, usize) {
    let shifted = u64::from(index) + (1 << FIRST_BUCKET_BITS);
    let bits = shifted.ilog2();
    (
        (bits - FIRST_BUCKET_BITS) as usize,
        (shifted ^ 1 << bits) as usize,
    )
}

fn bucket_len(bucket: usize) -> usize {
    1 << (bucket + FIRST_BUCKET_BITS as usize)
}

impl<T> Slots<T> {
    fn layout(bucket: usize) -> Layout {
        Layout::array::<Slot<T>>(bucket_len(bucket)).expect("a bucket fits the address space")
    }

    #[inline]
    fn pointer(&self, index: u32) -> Option<*mut Slot<T>> {
        let (bucket, place) = locate(index);
        let start = self.buckets[bucket].load(Acquire);
        (!start.is_null()).then(|| start.wrapping_add(place))
    }

    #[inline]
    pub(super) fn get(&self, index: u32) -> Option<&Slot<T>> {
        // SAFETY: it points into a bucket, which lives as long as `self`; zeros are a vacant slot.
        self.pointer(index).map(|slot| unsafe { &*slot })
    }

    pub(super) fn get_mut(&mut self, index: u32) -> Option<&mut Slot<T>> {
        // SAFETY: as in `get`, and `&mut self` excludes every other borrow.
        self.pointer(index).map(|slot| unsafe { &mut *slot })
    }

    pub(super) fn get_or_grow(&self, index: u32) -> &Slot<T> {
        loop {
            match self.get(index) {
                Some(slot) => return slot,
                None => self.allocate(locate(index).0),
            }
        }
    }

    #[cold]
    fn allocate(&self, bucket: usize) {
        let layout = Self::layout(bucket);
        // SAFETY: a slot has a state, so the size is not zero.
        let start = unsafe { alloc::alloc_zeroed(layout) };
        if start.is_null() {
            alloc::handle_alloc_error(layout);
        }
        let published = &self.buckets[bucket];
        let race = published.compare_exchange(ptr::null_mut(), start.cast(), AcqRel, Acquire);
        if race.is_err() {
            // SAFETY: it was allocated above, and no other thread has seen it.
            unsafe { alloc::dealloc(start, layout) };
        }
    }
}

impl<T> Drop for Slots<T> {
    fn drop(&mut self) {
        for (bucket, start) in self.buckets.iter_mut().map(AtomicPtr::get_mut).enumerate() {
            if start.is_null() {
                continue;
            }
            // SAFETY: the bucket has this many valid slots, and nothing else borrows it.
            let slots = unsafe { std::slice::from_raw_parts_mut(*start, bucket_len(bucket)) };
            slots.iter_mut().for_each(|slot| drop(slot.take()));
            // SAFETY: it was allocated with this layout, and is not used again.
            unsafe { alloc::dealloc(start.cast(), Self::layout(bucket)) };
        }
    }
}
