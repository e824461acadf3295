//! Which instructions are safepoints.

use std::cell::Cell;

use tenure_core::ir::{Block, Body, Inst};

/// The safepoints of a function. An instruction that is created later is none.
pub(crate) struct Safepoints {
    marks: Vec<Cell<bool>>,
    in_block: Vec<bool>,
    all: Vec<Inst>,
}

impl Safepoints {
    pub(crate) fn find(body: &Body, is_safepoint: impl Fn(Inst) -> bool) -> Self {
        let all: Vec<Inst> = body
            .all_insts()
            .filter(|&inst| is_safepoint(inst))
            .collect();
        let marks = vec![Cell::new(false); body.inst_count()];
        let mut in_block = vec![false; body.block_count()];
        for (inst, block) in all.iter().filter_map(|&it| Some((it, body.block_of(it)?))) {
            marks[inst.index()].set(true);
            in_block[block.index()] = true;
        }
        Self {
            marks,
            in_block,
            all,
        }
    }

    #[inline]
    pub(crate) fn contains(&self, inst: Inst) -> bool {
        self.marks.get(inst.index()).is_some_and(Cell::get)
    }

    /// For a call that has become the result of its statepoint.
    pub(crate) fn forget(&self, inst: Inst) {
        self.marks[inst.index()].set(false);
    }

    pub(crate) fn any_in(&self, block: Block) -> bool {
        self.in_block.get(block.index()) == Some(&true)
    }

    pub(crate) fn all(&self) -> &[Inst] {
        &self.all
    }
}
