//! Sets of offsets that hold references.

use std::collections::BTreeMap;

use crate::Context;
use crate::analysis::DataLayout;
use crate::ir::{Bundle, Type, TypeKind};
use crate::strategy::{Compressed, GcStrategy, RootSpace};

/// References at equal distances.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Run {
    /// Where the first one lies, in bytes.
    pub offset: u64,
    /// How many there are. In memory of dynamic size, only those that fit exist.
    pub count: u64,
    /// The bytes from the start of one to the start of the next.
    pub stride: u64,
    /// Their space, if they are compressed or the strategy has whole references of several encodings.
    pub space: Option<RootSpace>,
}

pub(super) fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// More runs of several members than this make a set irregular, which keeps comparing them cheap.
const MAX_LONG_RUNS: usize = 1024;

impl Run {
    pub(super) fn single(offset: u64, width: u64) -> Self {
        Self {
            offset,
            count: 1,
            stride: width,
            space: None,
        }
    }

    /// The size of each, where a whole reference has `word` bytes.
    #[doc(hidden)]
    pub fn width(self, word: u64) -> u64 {
        match self.space.is_some_and(|it| it.is_compressed) {
            true => Compressed::BYTES,
            false => word,
        }
    }

    /// The groups that stand for it in a table: an empty one whose stride tells its space, if it has
    /// one, and then itself.
    #[doc(hidden)]
    pub fn groups(&self) -> impl Iterator<Item = Self> + use<> {
        let mark = self.space.map(|space| Self {
            count: 0,
            stride: !space.code() as u64,
            ..*self
        });
        mark.into_iter().chain([*self])
    }

    /// Where the last one lies; saturating.
    #[doc(hidden)]
    pub fn last(self) -> u64 {
        let length = self.stride.saturating_mul(self.count.saturating_sub(1));
        self.offset.saturating_add(length)
    }

    /// Whether one of them begins at `offset`.
    #[doc(hidden)]
    pub fn contains(self, offset: u64) -> bool {
        (self.offset..=self.last()).contains(&offset)
            && (offset - self.offset).is_multiple_of(self.stride)
    }

    fn covers(self, other: Self) -> bool {
        self.space == other.space
            && self.contains(other.offset)
            && other.last() <= self.last()
            && (other.count == 1 || other.stride.is_multiple_of(self.stride))
    }

    /// False only if its members, each `width` bytes, surely share no byte with those of `other`.
    pub(super) fn may_overlap(self, width: u64, other: Self, other_width: u64) -> bool {
        let apart = self.last().saturating_add(width) <= other.offset
            || other.last().saturating_add(other_width) <= self.offset;
        let period = |run: Self| if run.count == 1 { 0 } else { run.stride };
        match gcd(period(self), period(other)) {
            _ if apart => false,
            0 => true,
            period => {
                let ahead = i128::from(other.offset) - i128::from(self.offset);
                let ahead = ahead.rem_euclid(period.into()) as u64;
                ahead < width || period - ahead < other_width
            }
        }
    }

    /// The members that begin in `low..=high`.
    pub(super) fn clip(self, low: u64, high: u64) -> Option<Self> {
        let skipped = low.saturating_sub(self.offset).div_ceil(self.stride);
        let offset = self.offset.checked_add(skipped.checked_mul(self.stride)?)?;
        let room = high.min(self.last()).checked_sub(offset)?;
        Some(Self {
            offset,
            count: (room / self.stride).saturating_add(1),
            ..self
        })
    }

    /// The run at each offset of `copies`, in the fewest runs. `None` if that is too many.
    pub(super) fn repeat(self, copies: Self) -> Option<Vec<Self>> {
        let (few, mut many) = match self.count <= copies.count {
            true => (self, copies),
            false => (copies, self),
        };
        (many.offset, many.space) = (self.offset.saturating_add(copies.offset), self.space);
        if self.stride.checked_mul(self.count) == Some(copies.stride) {
            let count = self.count.saturating_mul(copies.count);
            let stride = self.stride;
            return Some(vec![Self {
                count,
                stride,
                ..many
            }]);
        }
        let shifted = |step: u64| Self {
            offset: many.offset.saturating_add(step.saturating_mul(few.stride)),
            ..many
        };
        (few.count <= MAX_LONG_RUNS as u64).then(|| (0..few.count).map(shifted).collect())
    }
}

/// Finds the references in types.
pub(super) struct TypeRuns<'a> {
    pub(super) context: &'a Context,
    pub(super) layout: &'a DataLayout,
    pub(super) strategy: &'a dyn GcStrategy,
}

impl TypeRuns<'_> {
    /// The references in one value. `None` if they cannot be listed in few enough runs.
    pub(super) fn of(&self, ty: Type) -> Option<Vec<Run>> {
        if !self.strategy.holds_references(self.context, ty) {
            return Some(Vec::new());
        }
        match *self.context.type_shape(ty) {
            TypeKind::Vector { scalable: true, .. } => None,
            TypeKind::Vector { len, element, .. } => self.of_array(element, len.into()),
            TypeKind::Array { len, element } => self.of_array(element, len),
            TypeKind::Struct { ref fields, .. } => {
                let mut runs = Vec::new();
                for (index, &field) in fields.iter().enumerate() {
                    let start = self.layout.offset_of(self.context, ty, index as u64)?;
                    for mut run in self.of(field)? {
                        run.offset = run.offset.checked_add(start)?;
                        push_merged(&mut runs, run);
                    }
                    if runs.len() > Bundle::MAX_RUNS as usize {
                        return None;
                    }
                }
                Some(runs)
            }
            _ => Some(vec![Run {
                space: self.strategy.root_space(self.context.address_space(ty)?),
                ..Run::single(0, self.layout.size_of(self.context, ty))
            }]),
        }
    }

    pub(super) fn of_array(&self, element: Type, count: u64) -> Option<Vec<Run>> {
        let stride = self.layout.size_of(self.context, element);
        let offset = 0;
        let mut runs = Vec::new();
        for run in self.of(element)?.into_iter().filter(|_| count > 0) {
            runs.extend(run.repeat(Run {
                offset,
                count,
                stride,
                space: None,
            })?);
            if runs.len() > Bundle::MAX_RUNS as usize {
                return None;
            }
        }
        Some(runs)
    }
}

/// Appends a run that lies after all the others, as part of the last one if it continues that.
fn push_merged(runs: &mut Vec<Run>, next: Run) {
    if let Some(last) = runs.last_mut() {
        let gap = next.offset.saturating_sub(last.last());
        let continues = |run: &Run| run.count == 1 || run.stride == gap;
        if gap > 0 && last.space == next.space && continues(last) && continues(&next) {
            last.count = last.count.saturating_add(next.count);
            last.stride = gap;
            return;
        }
    }
    runs.push(next);
}

/// Offsets of references, none of them twice. Each `word` is the size of a whole reference.
#[derive(Debug, Default)]
pub(super) struct RunSet {
    long: Vec<Run>,
    singles: BTreeMap<u64, Option<RootSpace>>,
}

impl RunSet {
    pub(super) fn is_empty(&self) -> bool {
        self.long.is_empty() && self.singles.is_empty()
    }

    /// Returns whether the set grew, or `None` if the union is too irregular to list.
    pub(super) fn add(&mut self, run: Run, word: u64) -> Option<bool> {
        const SHORT: u64 = 64;
        if self.long.iter().any(|held| held.covers(run)) {
            return Some(false);
        }
        let width = run.width(word);
        let clashes = |held: Run| held.may_overlap(held.width(word), run, width);
        let is_other_kind = |held: Run| held.space != run.space && clashes(held);
        if self.near(word, run, width).any(is_other_kind) {
            return None;
        }
        if run.count == 1 {
            return Some(self.singles.insert(run.offset, run.space).is_none());
        }
        if run.count <= SHORT {
            let offsets =
                (0..run.count).map(|step| run.offset.checked_add(step.checked_mul(run.stride)?));
            return offsets.into_iter().try_fold(false, |grew, offset| {
                Some(self.add(Self::single(offset?, run.space, word), word)? | grew)
            });
        }
        self.long.retain(|&held| !run.covers(held));
        self.singles.retain(|&offset, _| !run.contains(offset));
        let regular = self.long.len() < MAX_LONG_RUNS && !self.long.iter().copied().any(clashes);
        self.long.push(run);
        regular.then_some(true)
    }

    fn single(offset: u64, space: Option<RootSpace>, word: u64) -> Run {
        let mut run = Run::single(offset, word);
        run.space = space;
        run.stride = run.width(word);
        run
    }

    /// The runs that an access of `size` bytes at one of `offsets` could reach, and some others.
    fn near(&self, word: u64, offsets: Run, size: u64) -> impl Iterator<Item = Run> {
        let reach = offsets.offset.saturating_sub(word)..=offsets.last().saturating_add(size);
        let singles = self.singles.range(reach);
        let singles = singles.map(move |(&offset, &space)| Self::single(offset, space, word));
        self.long.iter().copied().chain(singles)
    }

    /// Whether an access of `size` bytes at one of `offsets` may touch a reference.
    pub(super) fn may_overlap(&self, word: u64, offsets: Run, size: u64) -> bool {
        let mut near = self.near(word, offsets, size);
        near.any(|run| run.may_overlap(run.width(word), offsets, size))
    }

    pub(super) fn runs(&self, word: u64) -> Vec<Run> {
        let mut runs = Vec::new();
        for (&offset, &space) in &self.singles {
            push_merged(&mut runs, Self::single(offset, space, word));
        }
        runs.extend(&self.long);
        runs
    }
}
