//! Storage that threads fill through `&self` and that a sweep empties through `&mut self`.

mod brand;
mod slots;

use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use self::brand::Brand;
use self::slots::{GENERATION_STEP, Slots};

/// A handle names something that was freed, or that belongs to another context.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("stale handle: this {0} was freed, or belongs to another context")]
pub struct StaleHandle(pub(crate) &'static str);

/// A slot, and which of the slot's successive occupants is meant.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Handle {
    pub(crate) index: u32,
    /// With its lowest bit set, so that an optional handle is no larger.
    generation: NonZeroU32,
}

impl Handle {
    #[inline]
    fn new(index: u32, generation: u32) -> Self {
        let generation = NonZeroU32::MIN | generation;
        Self { index, generation }
    }
}

/// A compact handle is four bytes: an index, below the low bits of a sum. That is of the context's
/// [`Brand`] and of how often the slot was emptied.
const COMPACT_INDEX_BITS: u32 = 26;

/// The slot that a compact handle names.
#[inline]
pub(crate) const fn compact_index(compact: u32) -> usize {
    (compact & ((1 << COMPACT_INDEX_BITS) - 1)) as usize
}

/// Generations are counted per process, so that one check also catches another context's handle.
pub(crate) fn next_generation() -> u32 {
    static COUNTER: AtomicU32 = AtomicU32::new(0);
    COUNTER.fetch_add(GENERATION_STEP, Relaxed)
}

/// No lock here guards an invariant that a panicking plugin could break.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) struct Arena<T> {
    slots: Slots<T>,
    vacancies: Mutex<Vacancies>,
    brand: u32,
}

#[derive(Default)]
struct Vacancies {
    /// Slots that were emptied.
    freed: Vec<u32>,
    /// The first slot that was never used.
    unused: u32,
}

impl<T> Default for Arena<T> {
    fn default() -> Self {
        Self {
            slots: Slots::default(),
            vacancies: Mutex::default(),
            brand: 0,
        }
    }
}

impl<T> Arena<T> {
    /// A handle whose value comes later, from [`Arena::fill`].
    pub(crate) fn reserve(&self) -> Handle {
        let mut vacancies = lock(&self.vacancies);
        let index = vacancies.freed.pop().unwrap_or_else(|| {
            vacancies.unused += 1;
            vacancies.unused - 1
        });
        drop(vacancies);
        let generation = next_generation();
        self.slots.get_or_grow(index).reserve(generation);
        Handle::new(index, generation)
    }

    /// Returns false if the handle is stale or already has its value.
    pub(crate) fn fill(&self, handle: Handle, value: T) -> bool {
        let slot = self.slots.get(handle.index);
        slot.is_some_and(|slot| slot.fill(handle.generation.get(), value))
    }

    pub(crate) fn insert(&self, value: T) -> Handle {
        let handle = self.reserve();
        self.fill(handle, value);
        handle
    }

    #[inline]
    pub(crate) fn get(&self, handle: Handle) -> Option<&T> {
        self.slots.get(handle.index)?.get(handle.generation.get())
    }

    pub(crate) fn get_mut(&mut self, handle: Handle) -> Option<&mut T> {
        self.slots
            .get_mut(handle.index)?
            .get_mut(handle.generation.get())
    }

    /// The present occupant of a slot.
    #[inline]
    pub(crate) fn at(&self, index: u32) -> Option<(Handle, &T)> {
        let (generation, value) = self.slots.get(index)?.occupant()?;
        Some((Handle::new(index, generation), value))
    }

    pub(crate) fn remove(&mut self, handle: Handle) -> Option<T> {
        self.get(handle)?;
        self.vacate(handle.index)
    }

    fn vacate(&mut self, index: u32) -> Option<T> {
        let value = self.slots.get_mut(index)?.take()?;
        let vacancies = self.vacancies.get_mut();
        let vacancies = vacancies.unwrap_or_else(PoisonError::into_inner);
        vacancies.freed.push(index);
        Some(value)
    }

    /// The four-byte form of a handle.
    #[inline]
    pub(crate) fn compact(&self, handle: Handle) -> u32 {
        assert!(handle.index >> COMPACT_INDEX_BITS == 0, "too many entries");
        let vacated = self.slots.get(handle.index).map_or(0, |slot| slot.vacated);
        self.tagged(vacated, handle.index)
    }

    #[inline]
    fn tagged(&self, vacated: u32, index: u32) -> u32 {
        vacated.wrapping_add(self.brand) << COMPACT_INDEX_BITS | index
    }

    /// Marks the compact handles of all that is added from now on. Those of what it holds already stay
    /// as they are, and so are the same in every context.
    pub(crate) fn set_brand(&mut self, brand: &Brand) {
        self.brand = brand.number();
        for index in 0..self.slot_count() as u32 {
            if let Some(slot) = self.slots.get_mut(index) {
                slot.vacated = slot.vacated.wrapping_sub(self.brand);
            }
        }
    }

    #[inline]
    pub(crate) fn get_compact(&self, compact: u32) -> Option<&T> {
        let index = compact_index(compact) as u32;
        let slot = self.slots.get(index)?;
        let (_, value) = slot.occupant()?;
        (self.tagged(slot.vacated, index) == compact).then_some(value)
    }

    /// How many slots there are: the length of a side table.
    pub(crate) fn slot_count(&self) -> usize {
        lock(&self.vacancies).unused as usize
    }

    /// How many slots are occupied or reserved.
    pub(crate) fn len(&self) -> usize {
        let vacancies = lock(&self.vacancies);
        vacancies.unused as usize - vacancies.freed.len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Handle, &T)> {
        (0..self.slot_count() as u32).filter_map(|index| self.at(index))
    }

    /// Empties each slot that is not marked, and returns how many had an occupant.
    pub(crate) fn sweep(&mut self, marked: &[bool]) -> usize {
        // Backwards, so that the lowest slots are reused first.
        let unmarked = (0..marked.len()).rev().filter(|&index| !marked[index]);
        unmarked
            .filter_map(|index| self.vacate(index as u32))
            .count()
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

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::thread;

    use super::*;

    #[test]
    fn threads_fill_it_and_each_value_is_dropped_once() {
        let (mut arena, token) = (Arena::default(), Arc::new(()));
        let contested = arena.reserve();
        let work = |start: usize| {
            let won = arena.fill(contested, (start, token.clone()));
            let insert = |number| (arena.insert((number, token.clone())), number);
            (won, Vec::from_iter((start..start + 300).map(insert)))
        };
        let [one, other] = thread::scope(|scope| {
            let threads = [0, 1000].map(|start| scope.spawn(move || work(start)));
            threads.map(|thread| thread.join().unwrap())
        });
        assert!(one.0 != other.0);
        for &(handle, number) in one.1.iter().chain(&other.1) {
            assert_eq!(arena.get(handle).unwrap().0, number);
        }

        let (handle, _) = one.1[0];
        let compact = arena.compact(handle);
        assert!(arena.remove(handle).is_some() && arena.remove(handle).is_none());
        assert_eq!(arena.insert((0, token.clone())).index, handle.index);
        assert!(arena.get(handle).is_none() && arena.get_compact(compact).is_none());
        assert_eq!(Arc::strong_count(&token), 1 + arena.len());
        drop(arena);
        assert_eq!(Arc::strong_count(&token), 1);
    }
}
