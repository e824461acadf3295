//! Where stack memory lives, going by its lifetime markers.
//!
//! Each object is followed from its starts through the blocks that it lives in, and no further.

use std::ops::Range;

use tenure_core::analysis::Cfg;
use tenure_core::ir::{Block, Body, Inst};

/// An `llvm.lifetime.start` or `llvm.lifetime.end` of a whole object.
#[derive(Clone, Copy)]
pub(super) struct Marker {
    pub(super) inst: Inst,
    pub(super) starts: bool,
}

/// Positions within one block at which an object lives on some path.
pub(super) struct Stretch {
    pub(super) positions: Range<u32>,
    /// Whether it does so on every path.
    pub(super) is_certain: bool,
}

/// What the walk for one object has found at the start of a block.
#[derive(Clone, Copy, Default)]
struct Visit {
    /// The edges over which the object arrives alive.
    arrivals: usize,
    is_doubtful: bool,
}

/// Numbers the instructions in the order of the graph.
pub(super) struct Timeline<'a> {
    body: &'a Body,
    cfg: &'a Cfg,
    positions: Vec<u32>,
    spans: Vec<Range<u32>>,
    visits: Vec<Visit>,
}

impl<'a> Timeline<'a> {
    pub(super) fn new(body: &'a Body, cfg: &'a Cfg) -> Self {
        let mut positions = vec![0; body.inst_count()];
        let (mut spans, mut next) = (vec![0..0; body.block_count()], 0);
        for &block in cfg.order() {
            let first = next;
            for inst in body.insts(block) {
                positions[inst.index()] = next;
                next += 1;
            }
            spans[block.index()] = first..next;
        }
        Self {
            body,
            cfg,
            positions,
            spans,
            visits: vec![Visit::default(); body.block_count()],
        }
    }

    pub(super) fn position(&self, inst: Inst) -> u32 {
        self.positions[inst.index()]
    }

    /// From `first` up to the next of `markers` or the end of the block.
    fn until_marker(&self, markers: &[Marker], block: Block, first: u32) -> Range<u32> {
        let next = markers.get(markers.partition_point(|it| self.position(it.inst) < first));
        let end = self.spans[block.index()].end;
        first..next.map_or(end, |it| self.position(it.inst).min(end))
    }

    /// The stretches of the object that has these markers. Both are in order.
    pub(super) fn trace(&mut self, markers: &[Marker]) -> Vec<Stretch> {
        let body = self.body;
        let (mut stretches, mut entered, mut pending) = (Vec::new(), Vec::new(), Vec::new());
        let starts = markers.iter().filter(|it| it.starts);
        for (start, block) in starts.filter_map(|it| Some((it.inst, body.block_of(it.inst)?))) {
            let positions = self.until_marker(markers, block, self.position(start) + 1);
            pending.extend((positions.end == self.spans[block.index()].end).then_some(block));
            stretches.push(Stretch {
                positions,
                is_certain: true,
            });
        }
        while let Some(block) = pending.pop() {
            for next in body.successors(block) {
                self.visits[next.index()].arrivals += 1;
                if self.visits[next.index()].arrivals == 1 {
                    entered.push(next);
                    pending.extend(self.is_unmarked(markers, next).then_some(next));
                }
            }
        }
        let is_missed =
            |it: &&Block| self.visits[it.index()].arrivals < self.cfg.predecessors(**it).len();
        pending.extend(entered.iter().filter(is_missed));
        while let Some(block) = pending.pop() {
            let was_doubtful = std::mem::replace(&mut self.visits[block.index()].is_doubtful, true);
            if !was_doubtful && self.is_unmarked(markers, block) {
                pending.extend(body.successors(block));
            }
        }
        for block in entered {
            stretches.push(Stretch {
                positions: self.until_marker(markers, block, self.spans[block.index()].start),
                is_certain: !std::mem::take(&mut self.visits[block.index()]).is_doubtful,
            });
        }
        stretches.retain(|it| !it.positions.is_empty());
        stretches.sort_unstable_by_key(|it| it.positions.start);
        stretches
    }

    fn is_unmarked(&self, markers: &[Marker], block: Block) -> bool {
        let span = &self.spans[block.index()];
        self.until_marker(markers, block, span.start) == *span
    }
}

impl Stretch {
    /// The places of those of `sorted` that lie in it.
    pub(super) fn among<T>(&self, sorted: &[T], position: impl Fn(&T) -> u32) -> Range<usize> {
        let [start, end] = [self.positions.start, self.positions.end]
            .map(|bound| sorted.partition_point(|it| position(it) < bound));
        start..end
    }
}
