//! Values that are no plain addresses, and the slots that hold them.

use super::WORD;
use crate::Root;

/// The tags of one address space.
#[derive(Clone, PartialEq)]
pub(super) struct Tags {
    pub(super) space: u32,
    pub(super) mask: usize,
    pub(super) immediate_bits: usize,
    pub(super) pointer_tags: Vec<usize>,
}

/// How 32 bits stand for an address.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Compression {
    pub(super) base: usize,
    pub(super) shift: u32,
}

/// How a program writes references.
#[derive(Clone, PartialEq)]
pub struct Encodings {
    pub(super) tags: Vec<Tags>,
    pub(super) compression: Option<Compression>,
}

/// The address of a reference. Its top byte says how that is encoded, so that queues of them stay small.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot(usize);

impl Slot {
    const KIND_SHIFT: u32 = 56;
    /// Kinds between these two count from 1 into the list of tags.
    const ANY_SPACE: usize = 0;
    const NARROW: usize = 255;
    pub(super) const MOST_SPACES: usize = Self::NARROW - 1;

    /// One that holds a whole reference of any space.
    #[inline]
    pub fn whole(address: usize) -> Self {
        Self(address)
    }

    #[inline]
    fn of_kind(address: usize, kind: usize) -> Self {
        Self(address | kind << Self::KIND_SHIFT)
    }

    /// Where it lies.
    #[inline]
    pub fn address(self) -> usize {
        self.0 & ((1 << Self::KIND_SHIFT) - 1)
    }

    /// Whether threads read and write it in one piece.
    #[inline]
    pub fn is_aligned(self) -> bool {
        self.address().is_multiple_of(match self.kind() {
            Self::NARROW => size_of::<u32>(),
            _ => WORD,
        })
    }

    /// Whether it is not known of which space its reference is.
    #[inline]
    pub fn lacks_space(self) -> bool {
        self.kind() == Self::ANY_SPACE
    }

    #[inline]
    fn kind(self) -> usize {
        self.0 >> Self::KIND_SHIFT
    }
}

impl Encodings {
    /// Whether each reference is a plain address.
    #[inline]
    pub fn are_plain(&self) -> bool {
        self.tags.is_empty() && self.compression.is_none()
    }

    pub(crate) fn has_tags(&self) -> bool {
        !self.tags.is_empty()
    }

    pub(super) fn are_ambiguous(&self) -> bool {
        const SOME_OBJECT: usize = 1 << 41;
        let mut objects = self.tags.iter().flat_map(|space| {
            let free = space.mask & !space.immediate_bits;
            let any = [0, free].into_iter();
            let tags = any.filter(|_| space.pointer_tags.is_empty());
            let tags = tags.chain(space.pointer_tags.iter().copied());
            tags.map(|tag| SOME_OBJECT & !space.mask | tag)
        });
        objects.any(|value| self.tags.iter().any(|it| it.address(value) == 0))
    }

    /// What the low bits of tags, or a shift, ask of an object's address.
    pub(super) fn alignment(&self) -> usize {
        let tag_bits = self.tags.iter().map(|it| it.mask.trailing_ones().min(12));
        let bits = tag_bits.chain(self.compression.map(|it| it.shift)).max();
        WORD.max(1 << bits.unwrap_or(0))
    }

    /// The bytes of a field that names no space.
    #[inline]
    pub(super) fn field_size(&self) -> usize {
        self.compression.map_or(WORD, |_| size_of::<u32>())
    }

    /// A field of an object. Space 0 is compressed if any is.
    #[inline]
    pub(super) fn field(&self, address: usize, space: u32) -> Slot {
        match (space, self.compression) {
            (0, Some(_)) => Slot::of_kind(address, Slot::NARROW),
            (0, None) => Slot::whole(address),
            _ => self.in_space(address, space),
        }
    }

    /// The slot of a root.
    pub fn root(&self, root: Root) -> Slot {
        let address = root.slot as usize;
        match root.space {
            Some(space) if space.is_compressed => Slot::of_kind(address, Slot::NARROW),
            Some(space) => self.in_space(address, space.number),
            None => Slot::whole(address),
        }
    }

    fn in_space(&self, address: usize, space: u32) -> Slot {
        let position = self.tags.iter().position(|it| it.space == space);
        Slot::of_kind(address, position.map_or(Slot::ANY_SPACE, |it| it + 1))
    }

    /// The whole reference in a slot.
    ///
    /// # Safety
    /// The slot must be readable.
    #[inline]
    pub unsafe fn load(&self, slot: Slot) -> usize {
        // SAFETY: the caller's promise. Packed structures may hold references at any offset.
        unsafe {
            match slot.kind() {
                Slot::NARROW => self
                    .narrow()
                    .expand((slot.address() as *const u32).read_unaligned()),
                _ => (slot.address() as *const usize).read_unaligned(),
            }
        }
    }

    /// Undoes [`load`](Self::load).
    ///
    /// # Safety
    /// The slot must be writable.
    #[inline]
    pub unsafe fn store(&self, slot: Slot, reference: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            match slot.kind() {
                Slot::NARROW => {
                    (slot.address() as *mut u32).write_unaligned(self.narrow().compress(reference));
                }
                _ => (slot.address() as *mut usize).write_unaligned(reference),
            }
        }
    }

    #[inline]
    fn narrow(&self) -> Compression {
        self.compression.unwrap_or_else(|| {
            super::fail("a root is compressed, and nothing called tenure_use_compression")
        })
    }

    /// The address in a reference, for each space that it may be of. An immediate has 0.
    #[inline]
    pub fn addresses(&self, reference: usize, slot: Option<Slot>) -> impl Iterator<Item = usize> {
        let spaces = match slot.map(Slot::kind) {
            None | Some(Slot::ANY_SPACE | Slot::NARROW) => &self.tags[..],
            Some(kind) => &self.tags[kind - 1..kind],
        };
        let tagged = spaces.iter().map(move |it| it.address(reference));
        tagged.chain(spaces.is_empty().then_some(reference))
    }
}

impl Tags {
    #[inline]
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
    #[inline]
    fn expand(self, narrow: u32) -> usize {
        match narrow {
            0 => 0,
            _ => self.base + ((narrow as usize) << self.shift),
        }
    }

    #[inline]
    fn compress(self, address: usize) -> u32 {
        ((address - self.base) >> self.shift) as u32
    }
}
