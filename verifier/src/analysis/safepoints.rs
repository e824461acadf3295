//! The safepoints of a function, and sets of them.

use std::ops::Range;

use tenure_core::ir::Call;

use crate::function::Function;

/// The positions of some instructions, mostly calls, in order.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub(crate) struct Safepoints(Vec<u32>);

impl Safepoints {
    pub(crate) fn among_calls(function: &Function, pick: impl Fn(&Call) -> bool) -> Self {
        let picked = function.calls.iter().filter(|call| pick(call));
        Self(picked.map(|call| function.position(call.inst())).collect())
    }

    /// Adds one that comes after all the others.
    pub(crate) fn push(&mut self, position: u32) {
        self.0.push(position);
    }

    pub(crate) fn all(&self) -> &[u32] {
        &self.0
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn contains(&self, position: u32) -> bool {
        self.0.binary_search(&position).is_ok()
    }

    /// How many of them come before a position.
    pub(crate) fn place(&self, position: u32) -> usize {
        self.0.partition_point(|&other| other < position)
    }

    pub(crate) fn within(&self, span: Range<u32>) -> &[u32] {
        let later = &self.0[self.0.partition_point(|&position| position < span.start)..];
        &later[..later.partition_point(|&position| position < span.end)]
    }
}

/// Some safepoints, as ranges of their places among all those of the function.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub(crate) struct SafepointSet(Vec<Range<usize>>);

impl SafepointSet {
    /// Adds places that begin no earlier than any of the others.
    pub(crate) fn add(&mut self, places: Range<usize>) {
        match self.0.last_mut() {
            _ if places.is_empty() => {}
            Some(last) if places.start <= last.end => last.end = last.end.max(places.end),
            _ => self.0.push(places),
        }
    }

    pub(crate) fn union(parts: impl Iterator<Item = Range<usize>>) -> Self {
        let mut parts: Vec<_> = parts.collect();
        parts.sort_unstable_by_key(|part| part.start);
        let mut set = Self::default();
        parts.into_iter().for_each(|part| set.add(part));
        set
    }

    pub(crate) fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().cloned()
    }

    pub(crate) fn len(&self) -> usize {
        self.0.iter().map(Range::len).sum()
    }

    /// The first member that is `place` or comes after it.
    pub(crate) fn first_from(&self, place: usize) -> Option<usize> {
        Some(self.ending_after(place).first()?.start.max(place))
    }

    fn ending_after(&self, place: usize) -> &[Range<usize>] {
        &self.0[self.0.partition_point(|range| range.end <= place)..]
    }

    /// The first member that `other` lacks.
    pub(crate) fn first_outside(&self, other: &Self) -> Option<usize> {
        self.ranges().find_map(|range| {
            let holding = other.ending_after(range.start).first();
            let holding = holding.filter(|it| it.start <= range.start);
            Some(holding.map_or(range.start, |it| it.end)).filter(|&place| place < range.end)
        })
    }

    pub(crate) fn intersection(&self, other: &Self) -> Self {
        let mut common = Self::default();
        for range in self.ranges() {
            let later = other.ending_after(range.start).iter();
            for met in later.take_while(|it| it.start < range.end) {
                common.add(met.start.max(range.start)..met.end.min(range.end));
            }
        }
        common
    }
}
