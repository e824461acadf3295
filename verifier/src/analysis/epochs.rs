//! Whether a safepoint can come between a definition and its use, in constant time.
//!
//! Think of the heap's layout as one variable that each safepoint assigns, and put it into SSA form:
//! it needs a phi at the iterated dominance frontier of the safepoints. Call each of its versions an
//! epoch. Some path from a definition to a use passes a safepoint exactly if their epochs differ.
//! Sreedhar and Gao's walk finds that frontier visiting each block once.

use std::collections::BinaryHeap;

use tenure_core::analysis::Groups;
use tenure_core::ir::{Block, Inst, Value};

use super::Safepoints;
use crate::function::Function;

/// A stretch of code in which no object moves.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Epoch(u32);

pub(crate) struct Epochs {
    /// For each instruction, the epoch in which it reads its operands and that of its result.
    of_insts: Vec<(Epoch, Epoch)>,
    /// For each epoch, the block where it begins and a safepoint that leads to it.
    starts: Vec<(Block, Inst)>,
}

impl Epochs {
    pub(crate) fn new(function: &Function, safepoints: &Safepoints) -> Self {
        let merges = find_merges(function, safepoints);
        let order = function.cfg.order();
        let mut epochs = Self {
            of_insts: vec![Default::default(); function.body.inst_count()],
            starts: vec![(order[0], function.insts[0])],
        };
        let mut upcoming = safepoints.all().iter().peekable();
        for &block in order {
            let mut epoch = match (merges[block.index()], function.dominators.parent(block)) {
                (Some(safepoint), _) => epochs.begin(block, safepoint),
                (None, Some(parent)) => epochs.of_definition(function.terminator(parent)),
                (None, None) => Epoch::default(),
            };
            for position in function.span(block) {
                let (inst, before) = (function.insts[position as usize], epoch);
                if upcoming.next_if_eq(&&position).is_some() {
                    epoch = epochs.begin(block, inst);
                }
                epochs.of_insts[inst.index()] = (before, epoch);
            }
        }
        epochs
    }

    fn begin(&mut self, block: Block, safepoint: Inst) -> Epoch {
        self.starts.push((block, safepoint));
        Epoch(self.starts.len() as u32 - 1)
    }

    #[inline]
    pub(crate) fn of_definition(&self, value: impl Into<Value>) -> Epoch {
        let inst = value.into().as_inst();
        inst.map_or(Epoch::default(), |inst| self.of_insts[inst.index()].1)
    }

    /// The epoch in which `user` reads. A phi reads after the terminator that sends it the value.
    #[inline]
    pub(crate) fn of_use(&self, user: Inst, reader: Inst) -> Epoch {
        let (before, after) = self.of_insts[reader.index()];
        if user == reader { before } else { after }
    }

    /// A safepoint on a path from the definition of `value` to a use, if there is one.
    #[inline]
    pub(crate) fn between(&self, value: Value, user: Inst, reader: Inst) -> Option<Inst> {
        self.separating(self.of_definition(value), self.of_use(user, reader))
    }

    /// The same for the epochs of two points, of which the first dominates the second.
    #[inline]
    pub(crate) fn separating(&self, earlier: Epoch, later: Epoch) -> Option<Inst> {
        (earlier != later).then(|| self.starts[later.0 as usize].1)
    }

    pub(crate) fn first_block(&self, epoch: Epoch) -> Option<Block> {
        (epoch != Epoch::default()).then(|| self.starts[epoch.0 as usize].0)
    }
}

/// For each block where epochs merge, one of the safepoints that make them differ.
fn find_merges(function: &Function, safepoints: &Safepoints) -> Vec<Option<Inst>> {
    let (body, order) = (function.body, function.cfg.order());
    let mut merges = vec![None; body.block_count()];
    let mut depths = vec![0_u32; body.block_count()];
    let mut tree = Vec::with_capacity(order.len());
    for &block in order {
        if let Some(parent) = function.dominators.parent(block) {
            depths[block.index()] = depths[parent.index()] + 1;
            tree.push((parent.index() as u32, block));
        }
    }
    let children = Groups::new(body.block_count(), &tree);
    let mut deepest_first = BinaryHeap::new();
    let calls = safepoints
        .all()
        .iter()
        .map(|&position| function.insts[position as usize]);
    let mut previous = None;
    for safepoint in calls {
        let block = function.block(safepoint);
        if previous.replace(block) != Some(block) {
            deepest_first.push((depths[block.index()], block, safepoint));
        }
    }
    let (mut visited, mut pending) = (vec![false; body.block_count()], Vec::new());
    while let Some((depth, root, safepoint)) = deepest_first.pop() {
        pending.push(root);
        while let Some(block) = pending.pop() {
            if std::mem::replace(&mut visited[block.index()], true) {
                continue;
            }
            for next in body.successors(block) {
                if depths[next.index()] <= depth && merges[next.index()].is_none() {
                    merges[next.index()] = Some(safepoint);
                    deepest_first.push((depths[next.index()], next, safepoint));
                }
            }
            pending.extend(&children[block.index()]);
        }
    }
    merges
}
