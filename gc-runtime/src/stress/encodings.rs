//! Values that are no plain addresses.

use std::slice;

use super::{fail, with_collector};
use crate::stackmap::Space;

/// The tags of one address space.
struct Tags {
    space: u32,
    mask: usize,
    immediate_bits: usize,
    pointer_tags: Vec<usize>,
}

/// How 32 bits stand for an address.
#[derive(Clone, Copy)]
pub(super) struct Compression {
    base: usize,
    shift: u32,
}

#[derive(Default)]
pub(super) struct Encodings {
    tags: Vec<Tags>,
    /// If there is one, the fields of objects have it.
    pub(super) compression: Option<Compression>,
}

/// Says how the values of an address space are tagged, as the keys of the same names do. If one space has
/// tags, call it for each that holds whole references. A field of an object may be of any of them.
///
/// # Safety
/// `pointer_tags` must point to `count` numbers, unless that is 0.
pub unsafe extern "C" fn use_tags(
    space: u32,
    mask: usize,
    immediate_bits: usize,
    pointer_tags: *const usize,
    count: usize,
) {
    let pointer_tags = match count {
        0 => Vec::new(),
        // SAFETY: the caller's promise.
        _ => unsafe { slice::from_raw_parts(pointer_tags, count) }.to_vec(),
    };
    with_collector(|collector| {
        collector
            .mover
            .heap
            .align_to(1 << mask.trailing_ones().min(12));
        collector.mover.encodings.tags.push(Tags {
            space,
            mask,
            immediate_bits,
            pointer_tags,
        });
    });
}

/// Gives the reference fields of all objects 32 bits, and stores the heap's base in `base`. If that is null,
/// the base is 0. Call it before the first allocation.
///
/// # Safety
/// `base` must be null or valid.
pub unsafe extern "C" fn use_compression(shift: u32, base: *mut usize) {
    if shift > 12 {
        fail(format_args!(
            "tenure_use_compression cannot shift by {shift}"
        ));
    }
    with_collector(|collector| {
        collector.mover.heap.align_to(1 << shift);
        let start = collector
            .mover
            .heap
            .confine(1 << (32 + shift), base.is_null());
        // SAFETY: the caller's promise.
        if let Some(base) = unsafe { base.as_mut() } {
            *base = start;
        }
        collector.mover.encodings.compression = Some(Compression { base: start, shift });
    });
}

impl Encodings {
    pub(super) fn field_size(&self) -> usize {
        self.compression
            .map_or(size_of::<usize>(), |_| size_of::<u32>())
    }

    pub(super) fn has_tags(&self) -> bool {
        !self.tags.is_empty()
    }

    /// The address in a value, for each space that it may be of. An immediate has 0.
    pub(super) fn addresses(
        &self,
        value: usize,
        space: Option<Space>,
    ) -> impl Iterator<Item = usize> {
        let fitting = self
            .tags
            .iter()
            .filter(move |it| space.is_none_or(|space| space.number == it.space));
        let is_plain = fitting.clone().next().is_none();
        fitting
            .map(move |it| it.address(value))
            .chain(is_plain.then_some(value))
    }
}

impl Tags {
    fn address(&self, value: usize) -> usize {
        let is_listed =
            self.pointer_tags.is_empty() || self.pointer_tags.contains(&(value & self.mask));
        match is_listed && value & self.immediate_bits == 0 {
            true => value & !self.mask,
            false => 0,
        }
    }
}

impl Compression {
    pub(super) fn expand(self, narrow: u32) -> usize {
        match narrow {
            0 => 0,
            _ => self.base + ((narrow as usize) << self.shift),
        }
    }

    pub(super) fn compress(self, address: usize) -> u32 {
        ((address - self.base) >> self.shift) as u32
    }
}
