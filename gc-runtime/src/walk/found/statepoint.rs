//! The slots of a frame that a stack map describes.

use super::{Derived, Found};
use crate::stackmap::{Location, Pair, Run, Statepoint};
use crate::walk::unwind::{Frame, Reason};
use crate::walk::{WORD, load};

const NOT_A_WORD: Reason = "its stack map has a value that is not 64 bits wide";

/// Each method needs the frame to be live, and the roots to be its own.
impl Found {
    pub(in crate::walk) unsafe fn add_frame(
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
