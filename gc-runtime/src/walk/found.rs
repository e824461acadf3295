//! The slots that a walk finds, and the derived pointers that follow them.

#[cfg(not(target_arch = "wasm32"))]
mod statepoint;

use std::ffi::c_void;
use std::ptr;

use super::globals::Group;
use super::load;
use crate::stackmap::Space;

/// A place that holds a reference.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Root {
    /// Holds the start of an object, or whatever else the program keeps in a reference. A moving
    /// collector stores the new address here. It is aligned unless the program packs references.
    pub slot: *mut usize,
    /// What the front end passed to `llvm.gcroot`, or null.
    pub metadata: *const c_void,
    /// Its address space, if it is compressed or its strategy has whole references of several
    /// encodings. The slot of a compressed root has 32 bits.
    pub space: Option<Space>,
}

impl Root {
    pub(super) fn new(slot: usize, space: Option<Space>) -> Self {
        Self {
            slot: slot as *mut usize,
            metadata: ptr::null(),
            space,
        }
    }

    /// # Safety
    /// The slot must be readable.
    pub(super) unsafe fn is_null(self) -> bool {
        // SAFETY: the caller's promise.
        unsafe {
            match self.space.is_some_and(|it| it.is_compressed) {
                true => self.slot.cast::<u32>().read_unaligned() == 0,
                false => load(self.slot as usize) == 0,
            }
        }
    }
}

/// Pairs each `[offset or address, count, stride]` of a table with the space that the one before announces.
pub(super) fn with_spaces(groups: &[Group]) -> impl Iterator<Item = ([usize; 3], Option<Space>)> {
    groups
        .iter()
        .scan(None, |space, &group @ [_, count, stride]| {
            let announced = Space::announced(count as i64, stride as i64);
            Some((
                group.map(|it| it as usize),
                std::mem::replace(space, announced),
            ))
        })
}

/// A pointer that stays `distance` bytes from the reference in the slot `base`.
pub(super) struct Derived {
    slot: usize,
    base: usize,
    distance: usize,
}

impl Derived {
    /// # Safety
    /// Both slots must still be live.
    pub(super) unsafe fn update(&self) {
        // SAFETY: the caller's promise.
        unsafe {
            let pointer = load(self.base).wrapping_add(self.distance);
            (self.slot as *mut usize).write_unaligned(pointer);
        }
    }
}

/// The results of a walk. Nothing is updated until all are read, because slots repeat.
#[derive(Default)]
pub(super) struct Found {
    /// Slots with their metadata and their space.
    slots: Vec<(usize, usize, Option<Space>)>,
    pub(super) derived: Vec<Derived>,
}

/// Every unsafe method here needs the slots that it is told about to be live.
impl Found {
    pub(super) fn clear(&mut self) {
        self.slots.clear();
        self.derived.clear();
    }

    /// Each slot once, in the order of their addresses.
    pub(super) fn roots(&mut self) -> impl ExactSizeIterator<Item = Root> {
        self.slots.sort_unstable();
        self.slots.dedup_by_key(|&mut (slot, ..)| slot);
        self.slots.iter().map(|&(slot, metadata, space)| Root {
            metadata: metadata as *const c_void,
            ..Root::new(slot, space)
        })
    }

    pub(super) fn add_with_metadata(&mut self, slot: usize, metadata: usize) {
        self.slots.push((slot, metadata, None));
    }

    pub(super) unsafe fn add(&mut self, slot: usize, space: Option<Space>) {
        // SAFETY: the slot is live.
        if !unsafe { Root::new(slot, space).is_null() } {
            self.slots.push((slot, 0, space));
        }
    }

    pub(super) unsafe fn add_run(
        &mut self,
        address: usize,
        [offset, count, stride]: [usize; 3],
        space: Option<Space>,
    ) {
        if address == 0 {
            return;
        }
        let first = address.wrapping_add(offset);
        for index in 0..count {
            // SAFETY: the run is live.
            unsafe { self.add(first.wrapping_add(index.wrapping_mul(stride)), space) };
        }
    }
}
