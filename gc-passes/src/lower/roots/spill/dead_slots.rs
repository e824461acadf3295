//! Where every slot is reported at every safepoint: a null in each slot whose value has died.

use tenure_core::ir::{Block, Body, Inst};

use super::Spiller;
use crate::lower::analysis::liveness::LiveSet;
use crate::lower::analysis::ssa::Variable;

/// Dead slots are nulled at the end of a block when more than this many would be carried on.
const MOST_CARRIED: usize = 32;

pub(super) struct DeadSlots<'a> {
    spiller: &'a Spiller<'a>,
    /// Those that may hold a dead reference.
    now: LiveSet,
    /// For each block, those that it leaves to its successors.
    carried: Vec<Vec<u32>>,
}

impl<'a> DeadSlots<'a> {
    pub(super) fn new(spiller: &'a Spiller<'a>, body: &Body) -> Self {
        Self {
            spiller,
            now: LiveSet::new(spiller.slots.kinds.len()),
            carried: vec![Vec::new(); body.block_count()],
        }
    }

    pub(super) fn enter(&mut self, block: Block) {
        let Spiller {
            cfg,
            slots,
            liveness,
            ..
        } = self.spiller;
        self.now.clear();
        for from in cfg.predecessors(block).iter().map(|from| from.index()) {
            slots.live_out[from].iter().for_each(|&it| self.release(it));
            self.carried[from]
                .iter()
                .for_each(|&slot| _ = self.now.insert(slot));
        }
        liveness.live_in[block.index()]
            .iter()
            .for_each(|&it| self.take(it));
    }

    pub(super) fn take(&mut self, variable: Variable) {
        let slots = self.spiller.slots.of[variable as usize].iter();
        slots.for_each(|&slot| self.now.remove(slot));
    }

    pub(super) fn release(&mut self, variable: Variable) {
        let slots = self.spiller.slots.of[variable as usize].iter();
        slots.for_each(|&slot| _ = self.now.insert(slot));
    }

    /// A loop header has been walked already, so nothing can be carried to it.
    pub(super) fn must_settle(&self, body: &Body, block: Block, terminator: Inst) -> bool {
        let cfg = self.spiller.cfg;
        let is_behind = |next| cfg.position(next) <= cfg.position(block);
        let is_crowded = self.now.members().len() > MOST_CARRIED;
        !body.opcode(terminator).is_pad()
            && body
                .successors(block)
                .any(|next| is_crowded || is_behind(next))
    }

    pub(super) fn null(&mut self, body: &mut Body, anchor: Inst) {
        let Spiller {
            scope,
            slots,
            addresses,
            ..
        } = self.spiller;
        let mut builder = scope.before(body, anchor);
        for &slot in self.now.members() {
            let null = builder.zero(scope.context.pointer_type(slots.kinds[slot as usize].space));
            builder.store(null, addresses[slot as usize]);
        }
        self.now.clear();
    }

    pub(super) fn leave(&mut self, block: Block) {
        self.carried[block.index()] = self.now.members().to_vec();
    }
}
