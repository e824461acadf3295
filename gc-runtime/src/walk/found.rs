//! The slots that a walk finds, and the derived pointers that follow them.

use std::ffi::c_void;
use std::ptr;

use super::unwind::{Frame, Reason};
use super::{WORD, load};
use crate::stackmap::{Location, Pair, Run, Space, Statepoint};

const NOT_A_WORD: Reason = "its stack map has a value that is not 64 bits wide";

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
pub(super) fn with_spaces(
    groups: &[[usize; 3]],
) -> impl Iterator<Item = ([usize; 3], Option<Space>)> {
    groups
        .iter()
        .scan(None, |space, &group @ [_, count, stride]| {
            let announced = Space::announced(count as i64, stride as i64);
            Some((group, std::mem::replace(space, announced)))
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

    pub(super) unsafe fn add_frame(
        &mut self,
        frame: &Frame,
        roots: &Statepoint,
    ) -> Result<(), Reason> {
        // SAFETY: the frame is live, and the statepoint describes it.
        unsafe {
            for &pair in &roots.pairs {
                self.add_pair(frame, pair)?;
            }
            for &Run {
                address,
                offset,
                count,
                stride,
                space,
            } in &roots.runs
            {
                let shape = [
                    value(frame, offset)?,
                    value(frame, count)?,
                    value(frame, stride)?,
                ];
                self.add_run(value(frame, address)?, shape, space);
            }
            for &alloca in &roots.allocas {
                self.add(value(frame, alloca)?, None);
            }
        }
        Ok(())
    }

    unsafe fn add_pair(&mut self, frame: &Frame, pair: Pair) -> Result<(), Reason> {
        // SAFETY: the frame is live, and the pair is one of its own.
        unsafe {
            let (bases, base_lanes) = lanes(frame, pair.base)?;
            for lane in 0..base_lanes {
                self.add(bases + lane * WORD, None);
            }
            // A constant base never moves.
            if pair.derived == pair.base || base_lanes == 0 {
                return Ok(());
            }
            let (slots, derived_lanes) = lanes(frame, pair.derived)?;
            for lane in 0..derived_lanes {
                let (slot, base) = (slots + lane * WORD, bases + lane % base_lanes * WORD);
                self.derived.push(Derived {
                    slot,
                    base,
                    distance: load(slot).wrapping_sub(load(base)),
                });
            }
        }
        Ok(())
    }
}

/// Where a value is stored and how many words it has: none, if it is a constant.
///
/// # Safety
/// The frame must be live, and the location one of its own.
unsafe fn lanes(frame: &Frame, location: Location) -> Result<(usize, usize), Reason> {
    match location {
        Location::Register { register, size: 8 } => Ok((frame.home(register)?, 1)),
        Location::Memory {
            register,
            offset,
            size,
        } if size != 0 && size % 8 == 0 => {
            // SAFETY: the caller's promise.
            let address = unsafe { frame.relative(register, offset.into()) }?;
            Ok((address, usize::from(size) / WORD))
        }
        Location::Register { .. } | Location::Memory { .. } => Err(NOT_A_WORD),
        Location::Address { .. } | Location::Constant(_) => Ok((0, 0)),
    }
}

/// # Safety
/// As for `lanes`.
unsafe fn value(frame: &Frame, location: Location) -> Result<usize, Reason> {
    // SAFETY: the caller's promise.
    unsafe {
        match location {
            Location::Constant(value) => Ok(value as usize),
            Location::Address { register, offset } => frame.relative(register, offset.into()),
            _ => Ok(load(lanes(frame, location)?.0)),
        }
    }
}
