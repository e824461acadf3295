//! A heap that never uses an address twice.

use std::ops::Range;
use std::{io, mem, ptr};

use rustc_hash::FxHashMap;

use super::fail;
use super::frames::OwnedFrame;

const ALIGNMENT: usize = 16;
/// A multiple of every page size in use.
const SEGMENT_GRAIN: usize = 1 << 16;
const CHECK: usize = 0x5EA1_ED0B_1EC7_F00D;

/// Precedes each object.
#[repr(C)]
struct Header {
    references: usize,
    size: usize,
    moved_to: usize,
    /// The object's address, scrambled: it tells the start of an object from any other address.
    check: usize,
}

/// The objects made by one collection and by the allocations that follow it.
#[derive(Default)]
struct Space {
    segments: Vec<Range<usize>>,
    free: Range<usize>,
    objects: Vec<usize>,
    bytes: usize,
    /// By the address of their owner.
    frames: FxHashMap<usize, OwnedFrame>,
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
    /// If it is more than the least.
    alignment: usize,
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
    /// The tables of the frames whose owners were copied, until they are traced.
    pub(super) untraced: Vec<usize>,
    pub(super) collections: u64,
    pub(super) survivors: u64,
}

impl Heap {
    pub(super) fn allocate(&mut self, references: usize, size: usize) -> usize {
        self.current
            .place(&mut self.supply, references, size, self.collections)
    }

    pub(super) fn align_to(&mut self, alignment: usize) {
        self.supply.alignment = self.supply.alignment.max(alignment);
    }

    /// Keeps all objects within `reach` bytes of a base, which it returns.
    pub(super) fn confine(&mut self, reach: usize, is_base_zero: bool) -> usize {
        /// An executable that is not position independent lies below this, with its `brk` heap.
        const LOW: usize = 1 << 31;
        if self.supply.reserve.is_some() || !self.current.objects.is_empty() || self.collections > 0
        {
            fail("call tenure_use_compression once, before the first allocation");
        }
        let base = match is_base_zero {
            true => map(LOW, reach - LOW, libc::PROT_NONE, libc::MAP_FIXED_NOREPLACE) - LOW,
            false => map(0, reach, libc::PROT_NONE, 0),
        };
        self.supply.reserve = Some(base.max(LOW)..base + reach);
        base
    }

    /// Copies the object that starts at `address`, once, and returns the copy.
    pub(super) fn forward(&mut self, address: usize) -> Option<usize> {
        // SAFETY: `header` returns valid headers, and a new object is as large as the old one.
        unsafe {
            let header = &mut *self.current.header(address)?;
            if header.moved_to == 0 {
                header.moved_to = self.next.place(
                    &mut self.supply,
                    header.references,
                    header.size,
                    self.collections + 1,
                );
                ptr::copy_nonoverlapping(
                    address as *const u8,
                    header.moved_to as *mut u8,
                    header.size,
                );
                if let Some(frame) = self.current.frames.remove(&address) {
                    self.untraced.push(frame.table);
                    self.next.frames.insert(header.moved_to, frame);
                }
            }
            Some(header.moved_to)
        }
    }

    /// The frames that objects own, unless no object starts at `address`.
    pub(super) fn frames_if_object(
        &mut self,
        address: usize,
    ) -> Option<&mut FxHashMap<usize, OwnedFrame>> {
        self.current.header(address)?;
        Some(&mut self.current.frames)
    }

    /// The reference fields of the copy with this index, if there are that many so far.
    pub(super) fn fields_of_copy(&self, index: usize) -> Option<(*mut usize, usize)> {
        let object = *self.next.objects.get(index)?;
        // SAFETY: every object has a header.
        Some((object as *mut usize, unsafe {
            (*header_of(object)).references
        }))
    }

    /// Ends a collection: the copies become the heap, and any use of an old address faults.
    pub(super) fn flip(&mut self) {
        self.collections += 1;
        self.survivors = self.next.objects.len() as u64;
        self.current.frames.drain().for_each(|(_, it)| it.free());
        for segment in mem::replace(&mut self.current, mem::take(&mut self.next)).segments {
            // Mapping over the segment frees its pages but keeps the addresses taken.
            map(
                segment.start,
                segment.len(),
                libc::PROT_NONE,
                libc::MAP_FIXED,
            );
            self.revoked.push((segment, self.collections));
        }
    }

    pub(super) fn is_current(&self, address: usize) -> bool {
        self.current
            .segments
            .iter()
            .any(|segment| segment.contains(&address))
    }

    /// Slow; for messages.
    pub(super) fn classify(&self, address: usize) -> Stray {
        if self.is_current(address) {
            let inside = |&object: &usize| {
                // SAFETY: every object has a header.
                address
                    .checked_sub(object)
                    .filter(|&at| at <= unsafe { (*header_of(object)).size })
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
    /// A zeroed object. The gap before it varies with `epoch`, so that neighbours move by
    /// different distances and a pointer derived from the wrong base goes astray.
    fn place(&mut self, supply: &mut Supply, references: usize, size: usize, epoch: u64) -> usize {
        let scrambled = (epoch << 20 ^ self.objects.len() as u64).wrapping_mul(CHECK as u64);
        let alignment = supply.alignment.max(ALIGNMENT);
        let before = size_of::<Header>().next_multiple_of(alignment)
            + alignment * (scrambled >> 61) as usize;
        // The extra byte keeps a pointer just past the object inside the segment.
        let needed = before + (size + 1).next_multiple_of(alignment);
        if self.free.len() < needed {
            let length = needed.max(self.bytes).next_multiple_of(SEGMENT_GRAIN);
            let start = supply.take(length);
            self.free = start..start + length;
            self.segments.push(self.free.clone());
        }
        let object = self.free.start + before;
        self.free.start += needed;
        self.bytes += needed;
        self.objects.push(object);
        let header = Header {
            references,
            size,
            moved_to: 0,
            check: object ^ CHECK,
        };
        // SAFETY: the header is in the memory just taken.
        unsafe { header_of(object).write(header) };
        object
    }

    fn header(&self, address: usize) -> Option<*mut Header> {
        let has_room = |s: &Range<usize>| (s.start + size_of::<Header>()..s.end).contains(&address);
        if !address.is_multiple_of(ALIGNMENT) || !self.segments.iter().any(has_room) {
            return None;
        }
        let header = header_of(address);
        // SAFETY: these bytes are in a segment.
        (unsafe { (*header).check } == address ^ CHECK).then_some(header)
    }
}

impl Supply {
    fn take(&mut self, length: usize) -> usize {
        let usable = libc::PROT_READ | libc::PROT_WRITE;
        match &mut self.reserve {
            None => map(0, length, usable, 0),
            Some(rest) if rest.len() < length => fail(
                "all addresses that a compressed reference can reach have been used; collect less often",
            ),
            Some(rest) => {
                rest.start += length;
                map(rest.start - length, length, usable, libc::MAP_FIXED)
            }
        }
    }
}

fn header_of(object: usize) -> *mut Header {
    (object - size_of::<Header>()) as *mut Header
}

fn map(address: usize, length: usize, protection: i32, flags: i32) -> usize {
    let flags = flags | libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: a fixed address is only ever that of the heap's own memory, or else replaces nothing.
    match unsafe { libc::mmap(address as *mut _, length, protection, flags, -1, 0) } {
        libc::MAP_FAILED => fail(format_args!(
            "cannot map {length} bytes: {}",
            io::Error::last_os_error()
        )),
        start => start as usize,
    }
}
