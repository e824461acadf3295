//! How far something that some instructions make true, and others end, holds in a function.
//!
//! The walk visits only the blocks where it holds, so many short lifetimes cost little.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::ir::Block;

use super::{SafepointSet, Safepoints};
use crate::function::Function;

/// The positions of the instructions that decide. Both lists are in order.
pub(crate) struct Bounds<'a> {
    pub(crate) holds_on_entry: bool,
    pub(crate) begins: &'a [u32],
    /// It holds during each of these, but not after, unless that is one of `begins` too.
    pub(crate) ends: &'a [u32],
}

impl Bounds<'_> {
    /// The first of either kind among some positions.
    fn first_in(&self, positions: Range<u32>) -> Option<u32> {
        let next = |list: &[u32]| {
            list.get(list.partition_point(|&at| at < positions.start))
                .copied()
        };
        let both = next(self.begins).into_iter().chain(next(self.ends));
        both.min().filter(|&at| at < positions.end)
    }
}

/// The safepoints at which it holds.
pub(crate) struct Reach {
    pub(crate) on_some_path: SafepointSet,
    pub(crate) on_every_path: SafepointSet,
}

impl Reach {
    pub(crate) fn new(function: &Function, safepoints: &Safepoints, bounds: &Bounds) -> Self {
        let body = function.body;
        let is_transparent = |block| bounds.first_in(function.span(block)).is_none();
        let covered = |positions: Range<u32>| {
            let end = bounds
                .first_in(positions.clone())
                .map_or(positions.end, |at| at + 1);
            safepoints.place(positions.start)..safepoints.place(end)
        };
        let (mut certain, mut pending) = (Vec::new(), Vec::new());
        for &begin in bounds.begins {
            let block = function.block(function.insts[begin as usize]);
            let rest = begin + 1..function.span(block).end;
            pending.extend(bounds.first_in(rest.clone()).is_none().then_some(block));
            certain.push(covered(rest));
        }
        // For each block, the edges on which it holds.
        let mut arrivals = FxHashMap::<Block, usize>::default();
        if bounds.holds_on_entry {
            let entry = function.cfg.order()[0];
            arrivals.insert(entry, 0);
            pending.extend(is_transparent(entry).then_some(entry));
        }
        while let Some(block) = pending.pop() {
            for next in body.successors(block) {
                let count = arrivals.entry(next).or_default();
                *count += 1;
                pending.extend((*count == 1 && is_transparent(next)).then_some(next));
            }
        }
        let is_missed = |(&block, &count): (&Block, &usize)| {
            (count < function.cfg.predecessors(block).len()).then_some(block)
        };
        pending.extend(arrivals.iter().filter_map(is_missed));
        let mut doubtful = FxHashSet::default();
        while let Some(block) = pending.pop() {
            if doubtful.insert(block) && is_transparent(block) {
                pending.extend(body.successors(block));
            }
        }
        let from_start = |&block: &Block| covered(function.span(block));
        let sure = arrivals.keys().filter(|it| !doubtful.contains(it));
        let on_every_path = SafepointSet::union(certain.into_iter().chain(sure.map(from_start)));
        let possible = on_every_path
            .ranges()
            .chain(doubtful.iter().map(from_start));
        Self {
            on_some_path: SafepointSet::union(possible),
            on_every_path,
        }
    }
}
