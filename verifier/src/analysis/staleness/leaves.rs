//! The references of one value, numbered through its fields and lanes.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tenure_core::ir::{Type, TypeKind};

use crate::analysis::Subject;

/// A set of such numbers, as ranges that are in order and do not touch.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Leaves(SmallVec<[Range<u32>; 1]>);

impl Leaves {
    /// A set that would need more ranges than this grows to fill its gaps.
    const MAX_RANGES: usize = 1024;

    pub(super) fn of(range: Range<u32>) -> Self {
        Self::gather(std::iter::once(range))
    }

    fn gather(ranges: impl Iterator<Item = Range<u32>>) -> Self {
        let mut ranges: SmallVec<[_; 1]> = ranges.filter(|range| !range.is_empty()).collect();
        ranges.sort_unstable_by_key(|range| range.start);
        let mut kept = 1;
        ranges.dedup_by(|next, last| {
            let joins = next.start <= last.end || kept == Self::MAX_RANGES;
            match joins {
                true => last.end = last.end.max(next.end),
                false => kept += 1,
            }
            joins
        });
        Self(ranges)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn union(&self, other: &Self) -> Self {
        Self::gather(self.0.iter().chain(&other.0).cloned())
    }

    /// The members in `window`, renumbered to begin at `start`.
    pub(super) fn moved(&self, window: &Range<u32>, start: u32) -> Self {
        let place =
            |leaf: u32| start.saturating_add(leaf.clamp(window.start, window.end) - window.start);
        Self::gather(
            self.0
                .iter()
                .map(|range| place(range.start)..place(range.end)),
        )
    }

    pub(super) fn without(&self, hole: &Range<u32>) -> Self {
        let parts = |range: &Range<u32>| {
            [
                range.start..range.end.min(hole.start),
                range.start.max(hole.end)..range.end,
            ]
        };
        Self::gather(self.0.iter().flat_map(parts))
    }
}

/// Numbers the references in types.
#[derive(Default)]
pub(super) struct Numbering {
    /// For each struct, how many come before each field and before its end.
    structs: FxHashMap<Type, Vec<u32>>,
}

impl Numbering {
    pub(super) fn count(&mut self, subject: &Subject, ty: Type) -> u32 {
        if !subject.strategy.holds_references(subject.context, ty) {
            return 0;
        }
        match *subject.context.type_shape(ty) {
            TypeKind::Vector {
                len,
                scalable: false,
                ..
            } => len,
            TypeKind::Array { len, .. } => self.before(subject, ty, len),
            TypeKind::Struct { ref fields, .. } => self.before(subject, ty, fields.len() as u64),
            _ => 1,
        }
    }

    /// How many references come before a member of a struct or an array.
    fn before(&mut self, subject: &Subject, aggregate: Type, member: u64) -> u32 {
        match subject.context.type_shape(aggregate) {
            TypeKind::Array { element, .. } => self
                .count(subject, *element)
                .saturating_mul(member.try_into().unwrap_or(u32::MAX)),
            TypeKind::Struct { fields, .. } => {
                if !self.structs.contains_key(&aggregate) {
                    let mut sums = vec![0_u32];
                    for (index, &field) in fields.iter().enumerate() {
                        sums.push(sums[index].saturating_add(self.count(subject, field)));
                    }
                    self.structs.insert(aggregate, sums);
                }
                self.structs[&aggregate][member as usize]
            }
            _ => 0,
        }
    }

    /// The numbers of the references in the member that `extractvalue` reaches by `path`.
    pub(super) fn window(&mut self, subject: &Subject, mut ty: Type, path: &[u32]) -> Range<u32> {
        let mut start = 0_u32;
        for &member in path {
            start = start.saturating_add(self.before(subject, ty, member.into()));
            ty = subject
                .context
                .member_type(ty, member.into())
                .unwrap_or(Type::VOID);
        }
        start..start.saturating_add(self.count(subject, ty))
    }
}
