//! Storage that threads fill through `&self` and that a sweep empties through `&mut self`.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// A handle names something that was freed, or that belongs to another context.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("stale handle: this {0} was freed, or belongs to another context")]
pub struct StaleHandle(pub(crate) &'static str);

/// A slot, and which of the slot's successive occupants is meant.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Handle {
    pub(crate) index: u32,
    generation: u32,
}

const VACANT: u32 = 0;

/// A compact handle is four bytes: an index, below the low bits of how often its slot was emptied.
const COMPACT_INDEX_BITS: u32 = 26;

/// The slot that a compact handle names.
#[inline]
pub(crate) const fn compact_index(compact: u32) -> usize {
    (compact & ((1 << COMPACT_INDEX_BITS) - 1)) as usize
}

/// Generations are counted per process, so that one check also catches another context's handle.
pub(crate) fn next_generation() -> u32 {
    static COUNTER: AtomicU32 = AtomicU32::new(1);
    COUNTER.fetch_add(1, Relaxed).max(VACANT + 1)
}

/// No lock here guards an invariant that a panicking plugin could break.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Slot<T> {
    generation: AtomicU32,
    /// The compact handle of the present or next occupant.
    compact: u32,
    value: OnceLock<T>,
}

pub(crate) struct Arena<T> {
    slots: boxcar::Vec<Slot<T>>,
    free: Mutex<Vec<u32>>,
}

impl<T> Default for Arena<T> {
    fn default() -> Self {
        Self {
            slots: boxcar::Vec::new(),
            free: Mutex::default(),
        }
    }
}

impl<T> Arena<T> {
    /// A handle whose value comes later, from [`Arena::fill`].
    pub(crate) fn reserve(&self) -> Handle {
        let reused = lock(&self.free).pop();
        let index = reused.unwrap_or_else(|| {
            self.slots.push_with(|index| Slot {
                generation: AtomicU32::new(VACANT),
                compact: index as u32,
                value: OnceLock::new(),
            }) as u32
        });
        let generation = next_generation();
        self.slots[index as usize]
            .generation
            .store(generation, Relaxed);
        Handle { index, generation }
    }

    /// Returns false if the handle is stale or already has its value.
    pub(crate) fn fill(&self, handle: Handle, value: T) -> bool {
        self.slot(handle)
            .is_some_and(|slot| slot.value.set(value).is_ok())
    }

    pub(crate) fn insert(&self, value: T) -> Handle {
        let handle = self.reserve();
        self.fill(handle, value);
        handle
    }

    #[inline]
    fn slot(&self, handle: Handle) -> Option<&Slot<T>> {
        let slot = self.slots.get(handle.index as usize)?;
        (slot.generation.load(Relaxed) == handle.generation).then_some(slot)
    }

    #[inline]
    pub(crate) fn get(&self, handle: Handle) -> Option<&T> {
        self.slot(handle)?.value.get()
    }

    pub(crate) fn get_mut(&mut self, handle: Handle) -> Option<&mut T> {
        self.slot(handle)?;
        self.slots.get_mut(handle.index as usize)?.value.get_mut()
    }

    /// The present occupant of a slot.
    #[inline]
    pub(crate) fn at(&self, index: u32) -> Option<(Handle, &T)> {
        let slot = self.slots.get(index as usize)?;
        let value = slot.value.get()?;
        let generation = slot.generation.load(Relaxed);
        Some((Handle { index, generation }, value))
    }

    pub(crate) fn remove(&mut self, handle: Handle) -> Option<T> {
        self.slot(handle)?;
        let slot = self.slots.get_mut(handle.index as usize)?;
        *slot.generation.get_mut() = VACANT;
        slot.compact = slot.compact.wrapping_add(1 << COMPACT_INDEX_BITS);
        let free = self.free.get_mut().unwrap_or_else(PoisonError::into_inner);
        free.push(handle.index);
        slot.value.take()
    }

    /// The four-byte form of a handle.
    #[inline]
    pub(crate) fn compact(&self, handle: Handle) -> u32 {
        assert!(handle.index >> COMPACT_INDEX_BITS == 0, "too many entries");
        self.slots[handle.index as usize].compact
    }

    #[inline]
    pub(crate) fn get_compact(&self, compact: u32) -> Option<&T> {
        let slot = self.slots.get(compact_index(compact))?;
        slot.value.get().filter(|_| slot.compact == compact)
    }

    /// How many slots there are: the length of a side table.
    pub(crate) fn slot_count(&self) -> usize {
        self.slots.count()
    }

    /// How many slots are occupied or reserved.
    pub(crate) fn len(&self) -> usize {
        self.slots.count() - lock(&self.free).len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Handle, &T)> {
        self.slots.iter().filter_map(|(index, slot)| {
            let (index, generation) = (index as u32, slot.generation.load(Relaxed));
            Some((Handle { index, generation }, slot.value.get()?))
        })
    }

    /// Empties each slot that is not marked, and returns how many had an occupant.
    pub(crate) fn sweep(&mut self, marked: &[bool]) -> usize {
        let mut freed = 0;
        // Backwards, so that the lowest slots are reused first.
        for index in (0..marked.len()).rev().filter(|&index| !marked[index]) {
            if let Some((handle, _)) = self.at(index as u32) {
                self.remove(handle);
                freed += 1;
            }
        }
        freed
    }
}

impl StaleHandle {
    /// Using a stale handle is a bug in the caller, so the panic gives the caller's line.
    #[inline]
    #[track_caller]
    pub(crate) fn unwrap<T>(lookup: Result<T, Self>) -> T {
        match lookup {
            Ok(found) => found,
            Err(stale) => panic!("{stale}"),
        }
    }
}
