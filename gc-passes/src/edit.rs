//! Changes to the shape of a body that several passes make.

use tenure_core::Context;
use tenure_core::analysis::Cfg;
use tenure_core::ir::{Block, Body, Builder, Inst, Value};

/// Makes the phis of `block` name `new` where they name `old` as a predecessor.
pub(crate) fn rename_predecessor(body: &mut Body, block: Block, old: Block, new: Block) {
    for phi in body.phis(block).collect::<Vec<_>>() {
        replace_operand(body, phi, old.into(), new.into());
    }
}

pub(crate) fn replace_operand(body: &mut Body, inst: Inst, old: Value, new: Value) {
    for operand in body.operands_mut(inst) {
        if *operand == old {
            *operand = new;
        }
    }
}

/// Moves `first` and all that follows it to a new block, and leaves the old one without a
/// terminator. It takes time in the number moved, so split a long block from its end.
pub(crate) fn split_block(body: &mut Body, block: Block, first: Inst) -> Block {
    let tail = body.create_block();
    body.insert_block_after(tail, block);
    let mut next = Some(first);
    while let Some(inst) = next {
        next = body.next(inst);
        body.append(tail, inst);
    }
    for successor in body.successors(tail).collect::<Vec<_>>() {
        rename_predecessor(body, successor, block, tail);
    }
    tail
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
