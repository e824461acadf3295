//! Finds the counters of loops, and proves that a loop is too short to need a poll.
//!
//! The loop must have one latch and a counter that goes from a constant, by a constant, to a
//! constant that the header or the latch tests. The counts of nested loops multiply.

use tenure_core::Context;
use tenure_core::analysis::{Cfg, Dominators};
use tenure_core::ir::{Block, Body, Inst, Opcode, TypeKind, Value};

use super::cycles::sole_latch;
use crate::lower::emit::integers::Relation;

/// Marks the headers of loops in which no block runs more than `limit` times.
pub(super) fn short_loops(context: &Context, body: &Body, cfg: &Cfg, limit: u32) -> Vec<bool> {
    let mut is_short = vec![false; body.block_count()];
    let mut nest = None;
    for &header in cfg.order().iter().rev() {
        let Some(latch) = sole_latch(cfg, header) else {
            continue;
        };
        let candidate = Loop {
            context,
            body,
            header,
            latch,
        };
        let tests = [latch, header].map(|block| candidate.counted_test(block));
        if tests.iter().all(Option::is_none) {
            continue;
        }
        let nest = nest.get_or_insert_with(|| Nest::new(body, cfg));
        let trips = tests.into_iter().flatten();
        let trips = trips.filter_map(|test| candidate.trips(&test, cfg, &nest.dominators));
        if let Some(trips) = trips.min() {
            is_short[header.index()] = nest.add(header, latch, trips, limit.into());
        }
    }
    is_short
}

/// The counted loops found so far, innermost first, each collapsed into its header.
struct Nest<'a> {
    cfg: &'a Cfg,
    dominators: Dominators,
    /// Leads from a block towards the header of the outermost counted loop around it.
    outer: Vec<Block>,
    /// For such a header, how often a block in its loop may run without a poll.
    runs: Vec<u64>,
}

impl<'a> Nest<'a> {
    fn new(body: &Body, cfg: &'a Cfg) -> Self {
        Self {
            cfg,
            dominators: Dominators::new(cfg),
            outer: (0..body.block_count()).map(Block::from_index).collect(),
            runs: vec![1; body.block_count()],
        }
    }

    fn outermost(&mut self, mut block: Block) -> Block {
        while self.outer[block.index()] != block {
            let next = self.outer[self.outer[block.index()].index()];
            self.outer[block.index()] = next;
            block = next;
        }
        block
    }

    /// Collapses a loop, and tells whether it stays within `limit` with the loops inside it.
    fn add(&mut self, header: Block, latch: Block, trips: u64, limit: u64) -> bool {
        let (mut pending, mut inner_runs) = (vec![latch], 1);
        while let Some(block) = pending.pop() {
            let block = self.outermost(block);
            if block != header {
                self.outer[block.index()] = header;
                inner_runs = inner_runs.max(self.runs[block.index()]);
                pending.extend(self.cfg.predecessors(block));
            }
        }
        let runs = trips.max(1).saturating_mul(inner_runs);
        self.runs[header.index()] = if runs <= limit { runs } else { inner_runs };
        runs <= limit
    }
}

pub(super) struct Loop<'a> {
    pub(super) context: &'a Context,
    pub(super) body: &'a Body,
    pub(super) header: Block,
    pub(super) latch: Block,
}

/// A branch on a comparison of a counter with some bound.
pub(super) struct Comparison {
    pub(super) branch: Inst,
    pub(super) arms: [Block; 2],
    pub(super) compare: Inst,
    /// It holds of `tested` and `bound`, in this order, where the branch takes its first arm.
    pub(super) relation: Relation,
    pub(super) tested: Value,
    pub(super) bound: Value,
    /// The phi of the header, which `tested` is `ahead` of.
    pub(super) phi: Inst,
    pub(super) ahead: i64,
    pub(super) step: i64,
    pub(super) bits: u32,
}

/// A branch on a comparison of a counter with a constant.
struct Test {
    block: Block,
    /// Each successor, and how many times in a row at most the branch goes there.
    arms: [(Block, Option<u64>); 2],
}

/// The values that a test sees: `first`, then one `step` further each time.
#[derive(Debug, Clone, Copy)]
struct Counter {
    bits: u32,
    first: i64,
    step: i64,
}

impl Loop<'_> {
    pub(super) fn comparison(&self, block: Block) -> Option<Comparison> {
        let (context, body) = (self.context, self.body);
        let branch = body.defined_by(body.last(block)?.into(), Opcode::Br)?;
        let &[condition, then, otherwise] = body.operands(branch) else {
            return None;
        };
        let compare = body.defined_by(condition, Opcode::ICmp)?;
        let &[left, right] = body.operands(compare) else {
            return None;
        };
        let relation = Relation::parse(&context.details(body.details(compare)).operation)?;
        let readings = [(left, relation, right), (right, relation.swapped(), left)];
        readings.into_iter().find_map(|(tested, relation, bound)| {
            let (phi, ahead) = match body.defined_by(tested, Opcode::Phi) {
                Some(phi) => (phi, 0),
                None => self.increment(tested)?,
            };
            let &TypeKind::Int(bits @ 1..=64) = context.type_kind(body.type_of(phi)) else {
                return None;
            };
            let (next, _) = body.incoming(phi).find(|it| it.1 == self.latch)?;
            let (_, step) = self.increment(next).filter(|&(from, _)| from == phi)?;
            (then != otherwise && body.block_of(phi) == Some(self.header)).then_some(Comparison {
                branch,
                arms: [then.as_block()?, otherwise.as_block()?],
                compare,
                relation,
                tested,
                bound,
                phi,
                ahead,
                step,
                bits,
            })
        })
    }

    fn counted_test(&self, block: Block) -> Option<Test> {
        let (context, body, it) = (self.context, self.body, self.comparison(block)?);
        let start = match *body.operands(it.phi) {
            [start, _, _, from] | [_, from, start, _] if from == self.latch.into() => start,
            _ => return None,
        };
        let counter = Counter {
            bits: it.bits,
            first: body.int(context, start)?.wrapping_add(it.ahead),
            step: it.step,
        };
        let bound = body.int(context, it.bound)?;
        let arms = [
            (it.arms[0], counter.run_length(it.relation, bound)),
            (it.arms[1], counter.run_length(it.relation.negated(), bound)),
        ];
        Some(Test { block, arms })
    }

    /// `value` as a phi plus a constant.
    fn increment(&self, value: Value) -> Option<(Inst, i64)> {
        let (context, body) = (self.context, self.body);
        let inst = value.as_inst()?;
        let (from, step) = match (body.opcode(inst), body.operands(inst)) {
            (Opcode::Add, &[from, step] | &[step, from]) if step.is_constant() => {
                (from, body.int(context, step)?)
            }
            (Opcode::Sub, &[from, step]) => (from, body.int(context, step)?.checked_neg()?),
            _ => return None,
        };
        Some((body.defined_by(from, Opcode::Phi)?, step))
    }

    /// The most trips that `test` permits, if every trip has to pass it.
    fn trips(&self, test: &Test, cfg: &Cfg, dominators: &Dominators) -> Option<u64> {
        if !dominators.dominates(self.header, self.latch) {
            return None;
        }
        if test.block == self.latch {
            let (_, repeats) = test.arms.iter().find(|(next, _)| *next == self.header)?;
            return Some((*repeats)?.saturating_add(1));
        }
        let leads_to_latch = |next: Block| {
            let mut entries = cfg.predecessors(next).iter();
            dominators.dominates(next, self.latch)
                && entries.all(|&from| from == self.header || dominators.dominates(next, from))
        };
        test.arms.iter().find(|(next, _)| leads_to_latch(*next))?.1
    }
}

impl Counter {
    /// A number of steps after which `relation` to `bound` is sure to have failed.
    fn run_length(self, relation: Relation, bound: i64) -> Option<u64> {
        let spare = 128 - self.bits;
        let wrap = |value: i128| match relation.signed {
            true => value << spare >> spare,
            false => ((value as u128) << spare >> spare) as i128,
        };
        let (first, bound) = (wrap(self.first.into()), wrap(bound.into()));
        let step = i128::from(self.step);
        // The outcome changes where the counter meets or passes the bound. Each guess is checked in
        // wrapping arithmetic, so a wrong one proves nothing false.
        let meeting = (bound - first).checked_div(step).unwrap_or(0);
        let guesses = [0, meeting, meeting + 1].into_iter();
        let mut guesses = guesses.filter_map(|steps| u64::try_from(steps).ok());
        guesses.find(|&steps| !relation.holds(wrap(first + step * i128::from(steps)), bound))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_is_never_longer_than_claimed() {
        let mut proofs = 0;
        for (predicate, holds) in [
            ("eq", (|a, b| a == b) as fn(i8, i8) -> bool),
            ("ne", |a, b| a != b),
            ("slt", |a, b| a < b),
            ("sge", |a, b| a >= b),
            ("ule", |a, b| a as u8 <= b as u8),
            ("ugt", |a, b| a as u8 > b as u8),
        ] {
            let relation = Relation::parse(predicate).unwrap();
            let values = [-128, -127, -7, -2, -1, 0, 1, 2, 3, 64, 126, 127];
            let pairs = values.iter().flat_map(|&a| values.map(|b| (a, b)));
            for ((first, step), bound) in pairs.flat_map(|pair| values.map(|c| (pair, c))) {
                let counter = Counter {
                    bits: 8,
                    first,
                    step,
                };
                if let Some(claimed) = counter.run_length(relation, bound) {
                    let fails = |steps| !holds((first + step * steps) as i8, bound as i8);
                    assert!((0..=claimed as i64).any(fails), "{counter:?} {predicate}");
                    proofs += 1;
                }
            }
        }
        assert!(proofs > 5000, "{proofs}");
    }
}
