//! A heap that never uses an address twice.

use std::collections::BTreeMap;
use std::ops::Range;
use std::{mem, ptr};

use rustc_hash::FxHashSet;

use crate::collector::{LOWEST_HEAP, collections, fail, map, model};

const ALIGNMENT: usize = 16;
/// A multiple of every page size in use.
const SEGMENT_GRAIN: usize = 1 << 16;
const CHECK: usize = 0x5EA1_ED0B_1EC7_F00D;

/// Precedes each object, and the prefix that its layout has.
#[repr(C)]
struct Header {
    /// With the prefix.
    size: usize,
    moved_to: usize,
    place: Place,
    /// The object's address, scrambled: it tells the start of an object from any other address.
    check: usize,
}

/// Addresses are revoked by the segment, so an object that stays needs one to itself.
#[derive(Clone, Copy, PartialEq)]
#[repr(usize)]
enum Place {
    Shared,
    Alone,
    Pinned,
}

/// The objects made by one collection and by the allocations that follow it.
#[derive(Default)]
struct Space {
    /// The end of each, by its start.
    segments: BTreeMap<usize, usize>,
    free: Range<usize>,
    objects: Vec<usize>,
    /// The sizes of the objects.
    bytes: usize,
    /// The same with their headers and gaps.
    extent: usize,
}

/// What an address that is not the start of a current object points to.
pub(super) enum Stray {
    /// An object's inside, this far from its start.
    Interior(usize),
    /// Memory that this collection revoked.
    Revoked(u64),
    /// The heap, outside every object.
    Gap,
    /// Not the heap.
    Outside,
}

/// Where segments come from.
#[derive(Default)]
struct Supply {
    /// What is left of the addresses that compressed references can reach.
    reserve: Option<Range<usize>>,
}

#[derive(Default)]
pub(super) struct Heap {
    current: Space,
    /// The space that a collection is filling.
    next: Space,
    revoked: Vec<(Range<usize>, u64)>,
    supply: Supply,
    /// The objects that the next collection gives a segment each.
    to_isolate: FxHashSet<usize>,
    /// Where the objects of `next` were, in the same order.
    pub(super) reached: Vec<usize>,
}

impl Heap {
    pub(super) fn allocate(&mut self, header: usize, size: usize) -> usize {
        let object = self.current.place(&mut self.supply, size, Place::Shared);
        // SAFETY: an object has room for its header.
        unsafe { ((object - model().prefix()) as *mut usize).write(header) };
        object
    }

    pub(super) fn objects(&self) -> &[usize] {
        &self.current.objects
    }

    pub(super) fn bytes(&self) -> usize {
        self.current.bytes
    }

    /// The bytes that the object at `address` was given, with its prefix.
    pub(super) fn extent_of(&self, address: usize) -> Option<Range<usize>> {
        // SAFETY: `header` returns valid headers.
        let size = unsafe { (*self.current.header(address)?).size };
        let start = address - model().prefix();
        Some(start..start + size)
    }

    /// Pins or unpins an object that has a segment to itself, and returns whether it has.
    pub(super) fn set_pinned(&mut self, object: usize, is_pinned: bool) -> bool {
        // SAFETY: `header` returns valid headers.
        let header = self.current.header(object).map(|it| unsafe { &mut *it });
        let alone = header.filter(|it| it.place != Place::Shared);
        let place = if is_pinned {
            Place::Pinned
        } else {
            Place::Alone
        };
        alone.map(|it| it.place = place).is_some()
    }

    pub(super) fn isolate(&mut self, object: usize) {
        self.to_isolate.insert(object);
    }

    /// Keeps all objects within `reach` bytes of a base, which it returns.
    pub(super) fn confine(&mut self, reach: usize, is_base_zero: bool) -> usize {
        let (start, flags) = match is_base_zero {
            true => (LOWEST_HEAP, libc::MAP_FIXED_NOREPLACE),
            false => (0, 0),
        };
        // SAFETY: it replaces no mapping.
        let base = unsafe { map(start, reach - start, libc::PROT_NONE, flags) } - start;
        self.supply.reserve = Some(base + start..base + reach);
        base
    }

    /// Copies the object at `address`, once, and returns the copy. A pinned object is its own copy.
    pub(super) fn forward(&mut self, address: usize) -> Option<usize> {
        // SAFETY: `header` returns valid headers.
        let header = unsafe { &mut *self.current.header(address)? };
        if header.moved_to != 0 {
            return Some(header.moved_to);
        }
        self.reached.push(address);
        if header.place == Place::Pinned {
            self.next.segments.extend(self.current.segment(address));
            self.next.add(address, header.size);
            header.moved_to = address;
            return Some(address);
        }
        let place = match self.to_isolate.remove(&address) {
            true => Place::Alone,
            false => Place::Shared,
        };
        header.moved_to = self.next.place(&mut self.supply, header.size, place);
        let [from, to] = [address, header.moved_to].map(|it| (it - model().prefix()) as *mut u8);
        // SAFETY: the new object is as large as the old one.
        unsafe { ptr::copy_nonoverlapping(from, to, header.size) };
        Some(header.moved_to)
    }

    /// Where this collection has put an object.
    pub(super) fn copy_of(&self, object: usize) -> Option<usize> {
        // SAFETY: `header` returns valid headers.
        Some(unsafe { (*self.current.header(object)?).moved_to }).filter(|&it| it != 0)
    }

    /// Ends a collection: the copies become the heap, and any use of an old address faults.
    pub(super) fn flip(&mut self, collection: u64) {
        self.to_isolate.clear();
        for object in self.reached.drain(..) {
            // SAFETY: every object has a header.
            unsafe { (*header_of(object)).moved_to = 0 };
        }
        let old = mem::replace(&mut self.current, mem::take(&mut self.next));
        for (start, end) in old.segments {
            if !self.current.segments.contains_key(&start) {
                // Mapping over the segment frees its pages but keeps the addresses taken.
                // SAFETY: all that lives in it has been copied.
                unsafe { map(start, end - start, libc::PROT_NONE, libc::MAP_FIXED) };
                self.revoked.push((start..end, collection));
            }
        }
    }

    pub(super) fn is_current(&self, address: usize) -> bool {
        self.current.segment(address).is_some()
    }

    /// Slow; for messages.
    pub(super) fn classify(&self, address: usize) -> Stray {
        if self.is_current(address) {
            let inside = |&object: &usize| {
                // SAFETY: every object has a header.
                address
                    .checked_sub(object)
                    .filter(|&at| at + model().prefix() <= unsafe { (*header_of(object)).size })
            };
            let offset = self.current.objects.iter().find_map(inside);
            return offset
                .filter(|&offset| offset > 0)
                .map_or(Stray::Gap, Stray::Interior);
        }
        let revoked = self
            .revoked
            .iter()
            .find(|(segment, _)| segment.contains(&address));
        revoked.map_or(Stray::Outside, |&(_, collection)| {
            Stray::Revoked(collection)
        })
    }
}

impl Space {
    /// A zeroed object. The gap before it varies from one collection to the next, so that neighbours
    /// move by different distances and a pointer derived from the wrong base goes astray.
    fn place(&mut self, supply: &mut Supply, size: usize, place: Place) -> usize {
        let scrambled =
            (collections() << 20 ^ self.objects.len() as u64).wrapping_mul(CHECK as u64);
        let (prefix, alignment) = (model().prefix(), model().alignment().max(ALIGNMENT));
        let before = (size_of::<Header>() + prefix).next_multiple_of(alignment)
            + alignment * (scrambled >> 61) as usize;
        // The extra byte keeps a pointer just past the object inside the segment.
        let needed = before + (size - prefix + 1).next_multiple_of(alignment);
        let mut take = |length: usize| {
            let length = length.next_multiple_of(SEGMENT_GRAIN);
            let start = supply.take(length);
            self.segments.insert(start, start + length);
            start..start + length
        };
        let start = match place {
            Place::Shared => {
                if self.free.len() < needed {
                    self.free = take(needed.max(self.extent));
                }
                self.extent += needed;
                self.free.start += needed;
                self.free.start - needed
            }
            _ => take(needed).start,
        };
        let object = start + before;
        self.add(object, size);
        let header = Header {
            size,
            moved_to: 0,
            place,
            check: object ^ CHECK,
        };
        // SAFETY: the header is in the memory just taken.
        unsafe { header_of(object).write(header) };
        object
    }

    fn add(&mut self, object: usize, size: usize) {
        self.objects.push(object);
        self.bytes += size;
    }

    /// The start and the end of the one that has this address.
    fn segment(&self, address: usize) -> Option<(usize, usize)> {
        let (&start, &end) = self.segments.range(..=address).next_back()?;
        (address < end).then_some((start, end))
    }

    fn header(&self, address: usize) -> Option<*mut Header> {
        let (start, _) = self.segment(address)?;
        let has_room = address - start >= size_of::<Header>() + model().prefix();
        if !has_room || !address.is_multiple_of(ALIGNMENT) {
            return None;
        }
        let header = header_of(address);
        // SAFETY: these bytes are in a segment.
        (unsafe { (*header).check } == address ^ CHECK).then_some(header)
    }
}

impl Supply {
    fn take(&mut self, length: usize) -> usize {
        let (start, flags) = match &mut self.reserve {
            None => (0, 0),
            Some(rest) if rest.len() < length => fail(
                "all addresses that a compressed reference can reach have been used; collect less often",
            ),
            Some(rest) => {
                rest.start += length;
                (rest.start - length, libc::MAP_FIXED)
            }
        };
        // SAFETY: a fixed address is in the unused part of the reserve.
        unsafe { map(start, length, libc::PROT_READ | libc::PROT_WRITE, flags) }
    }
}

fn header_of(object: usize) -> *mut Header {
    (object - model().prefix() - size_of::<Header>()) as *mut Header
}
