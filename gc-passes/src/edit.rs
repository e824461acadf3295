//! Changes to a body that several passes make.

use rustc_hash::FxHashMap;
use tenure_core::Context;
use tenure_core::analysis::Cfg;
use tenure_core::ir::{Attachment, Block, Body, Builder, Inst, Value};

/// Blocks that have taken over the edges of others, of which phis have yet to learn. Telling them
/// one by one would be quadratic where many blocks lead to one.
#[derive(Default)]
pub(crate) struct MovedEdges(FxHashMap<Value, Value>);

impl MovedEdges {
    /// The first record for a block stands.
    pub(crate) fn record(&mut self, old: Block, new: Block) {
        self.0.entry(old.into()).or_insert(new.into());
    }

    /// Moves `first` and all that follows it to a new block, and leaves the old one without a
    /// terminator. A block that is split several times must be split from its end.
    pub(crate) fn split(&mut self, body: &mut Body, block: Block, first: Inst) -> Block {
        let tail = body.create_block();
        body.insert_block_after(tail, block);
        let mut next = Some(first);
        while let Some(inst) = next {
            next = body.next(inst);
            body.append(tail, inst);
        }
        self.record(block, tail);
        tail
    }

    pub(crate) fn update_phis(&self, body: &mut Body, block: Block) {
        for phi in body.phis(block).collect::<Vec<_>>() {
            for operand in body.operands_mut(phi) {
                *operand = self.0.get(operand).copied().unwrap_or(*operand);
            }
        }
    }

    pub(crate) fn update_all_phis(&self, body: &mut Body) {
        for block in body.blocks().collect::<Vec<_>>() {
            self.update_phis(body, block);
        }
    }
}

pub(crate) fn replace_operand(body: &mut Body, inst: Inst, old: Value, new: Value) {
    for operand in body.operands_mut(inst) {
        if *operand == old {
            *operand = new;
        }
    }
}

pub(crate) fn retain_attachments(body: &mut Body, inst: Inst, keep: impl Fn(&Attachment) -> bool) {
    if !body.attachments(inst).iter().all(&keep) {
        let kept: Vec<_> = body
            .attachments(inst)
            .iter()
            .copied()
            .filter(keep)
            .collect();
        body.set_attachments(inst, &kept);
    }
}

/// Reduces the blocks that the entry does not reach to `unreachable`; a `blockaddress` may still
/// name them. Returns whether there were any. `cfg` stays true.
pub(crate) fn remove_unreachable_blocks(context: &Context, body: &mut Body, cfg: &Cfg) -> bool {
    let dead: Vec<Block> = body.blocks().filter(|&at| !cfg.is_reachable(at)).collect();
    if dead.is_empty() {
        return false;
    }
    for block in dead {
        while let Some(inst) = body.first(block) {
            body.remove(inst);
        }
        Builder::new(context, body).at_end(block).unreachable();
    }
    for &block in cfg.order() {
        for phi in body.phis(block).collect::<Vec<_>>() {
            let reached = body
                .incoming(phi)
                .filter(|&(_, from)| cfg.is_reachable(from));
            let operands: Vec<_> = reached
                .flat_map(|(value, from)| [value, from.into()])
                .collect();
            body.set_operands(phi, &operands);
        }
    }
    true
}
