//! Which funclet each block belongs to. A call inside one must name it in a bundle.

use tenure_core::analysis::Cfg;
use tenure_core::ir::{Block, Body, Inst, Opcode};

/// For each block, the `catchpad` or `cleanuppad` around it. Empty if the body has none.
pub(super) struct Funclets(Vec<Option<Inst>>);

impl Funclets {
    pub(super) fn new(body: &Body) -> Self {
        if body.blocks().all(|block| own_pad(body, block).is_none()) {
            return Self(Vec::new());
        }
        let mut pads = vec![None; body.block_count()];
        for &block in Cfg::new(body).order() {
            let pad = own_pad(body, block).or(pads[block.index()]);
            pads[block.index()] = pad;
            let leaves_catch = body.last(block).map(|last| body.opcode(last));
            let after = match leaves_catch {
                Some(Opcode::CatchRet) => pad.and_then(|pad| parent(body, parent(body, pad)?)),
                _ => pad,
            };
            for successor in body.successors(block) {
                pads[successor.index()] = own_pad(body, successor).or(after);
            }
        }
        Self(pads)
    }

    pub(super) fn enclosing(&self, body: &Body, inst: Inst) -> Option<Inst> {
        *self.0.get(body.block_of(inst)?.index())?
    }
}

fn own_pad(body: &Body, block: Block) -> Option<Inst> {
    let first = body.first_after_phis(block);
    first.filter(|&first| matches!(body.opcode(first), Opcode::CatchPad | Opcode::CleanupPad))
}

/// The `catchswitch` of a `catchpad`, or the pad around a `catchswitch`.
fn parent(body: &Body, pad: Inst) -> Option<Inst> {
    body.operands(pad).first()?.as_inst()
}
