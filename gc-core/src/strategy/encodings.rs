//! References that are no plain addresses: tagged ones, and compressed ones.

use std::collections::BTreeMap;

use super::{Compressed, GcStrategy, Space};
use crate::Context;
use crate::ir::{Attribute, ModuleId};

/// The tags of one space.
#[doc(hidden)]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tags<'a> {
    pub mask: u64,
    pub immediate_bits: u64,
    /// If there are none, every tag is a pointer's.
    pub pointer_tags: &'a [u64],
}

impl Tags<'_> {
    /// Whether an object may have these bits in its mask.
    pub fn is_pointer_tag(self, tag: u64) -> bool {
        tag & (!self.mask | self.immediate_bits) == 0
            && (self.pointer_tags.is_empty() || self.pointer_tags.contains(&tag))
    }

    pub fn is_immediate(self, value: u64) -> bool {
        !self.is_pointer_tag(value & (self.mask | self.immediate_bits))
    }
}

impl Space {
    pub(super) fn tags(&self) -> Option<Tags<'_>> {
        (self.tag_mask | self.immediate_bits != 0).then_some(Tags {
            mask: self.tag_mask,
            immediate_bits: self.immediate_bits,
            pointer_tags: &self.pointer_tags,
        })
    }
}

/// The space of a root, where a collector could not tell how to read it otherwise.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub struct RootSpace {
    /// The address space.
    pub number: u32,
    /// Whether the root has 32 bits.
    pub is_compressed: bool,
}

impl RootSpace {
    /// The number that stands for it in tables.
    #[doc(hidden)]
    pub fn code(self) -> i64 {
        2 * i64::from(self.number) + i64::from(self.is_compressed)
    }
}

#[doc(hidden)]
impl dyn GcStrategy {
    #[doc(hidden)]
    pub fn tags(&self, space: u32) -> Option<Tags<'_>> {
        self.spec().space.get(&space)?.tags()
    }

    fn all_tags(&self) -> impl Iterator<Item = Tags<'_>> {
        self.spec().space.values().filter_map(Space::tags)
    }

    /// The bits that tell anything in any space. There are none unless a space has tags.
    #[doc(hidden)]
    #[inline]
    pub fn tag_bits(&self) -> u64 {
        self.all_tags()
            .fold(0, |bits, it| bits | it.mask | it.immediate_bits)
    }

    /// Whether adding `step` can do no more than change a tag, and give a pointer of the space `to`,
    /// or of any.
    #[doc(hidden)]
    pub fn retags(&self, step: i64, to: Option<u32>) -> bool {
        let arrives = |tag: u64| match to {
            Some(space) => self.tags(space).unwrap_or_default().is_pointer_tag(tag),
            None => tag == 0 || self.all_tags().any(|it| it.is_pointer_tag(tag)),
        };
        self.all_tags().any(|from| {
            let others = [0, step.wrapping_neg() as u64];
            let others = others
                .iter()
                .filter(|&&it| it == 0 || from.is_pointer_tag(it));
            let mut starts = from.pointer_tags.iter().chain(others);
            starts.any(|tag| arrives(tag.wrapping_add_signed(step)))
        })
    }

    #[doc(hidden)]
    pub fn compression(&self, space: u32) -> Option<&Compressed> {
        self.spec().space.get(&space)?.compressed.as_ref()
    }

    #[doc(hidden)]
    #[inline]
    pub fn compresses(&self) -> bool {
        (self.spec().space.values()).any(|it| it.compressed.is_some())
    }

    /// Whether its whole roots are not all read alike.
    #[doc(hidden)]
    pub fn mixes_encodings(&self) -> bool {
        let spec = self.spec();
        let whole = spec
            .address_spaces
            .iter()
            .filter(|&&it| spec.is_whole_space(it));
        let mut tags = whole.map(|&it| self.tags(it));
        !spec.space.is_empty() && tags.next().is_some_and(|first| tags.any(|it| it != first))
    }

    /// What a table says of a root in this space.
    #[doc(hidden)]
    pub fn root_space(&self, number: u32) -> Option<RootSpace> {
        let is_compressed = self.compression(number).is_some();
        (is_compressed || self.mixes_encodings()).then_some(RootSpace {
            number,
            is_compressed,
        })
    }
}

impl Context {
    /// The spaces that a strategy of the module's functions or variables compresses.
    #[doc(hidden)]
    pub fn compressed_spaces(&self, module: ModuleId) -> BTreeMap<u32, &Compressed> {
        let mut last = None;
        let names = self.module(module).globals().iter().filter_map(|&id| {
            let global = self.global(id);
            let name = match global.as_function() {
                Some(_) => self.strategy_name_of(id)?,
                None => {
                    self.gc_name(self.text_attribute(global.attributes.function, Attribute::GC)?)
                }
            };
            (last.replace(name) != Some(name)).then_some(name)
        });
        let strategies = names.filter_map(|name| self.strategy(name).ok());
        let spaces = strategies.flat_map(|it| &it.spec().space);
        spaces
            .filter_map(|(&number, space)| Some((number, space.compressed.as_ref()?)))
            .collect()
    }
}
