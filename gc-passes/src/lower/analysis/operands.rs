//! What an operand is to its instruction.

use std::ops::Range;

use tenure_core::Context;
use tenure_core::ir::{Body, Inst, Intrinsic, Opcode};

/// The positions of the addresses through which an instruction reads or writes.
pub(in crate::lower) fn accessed_positions(
    context: &Context,
    body: &Body,
    inst: Inst,
) -> Range<usize> {
    use Intrinsic::{Memcpy, Memmove, Memset};
    match (body.opcode(inst), body.intrinsic(context, inst)) {
        (Opcode::Load | Opcode::AtomicRmw | Opcode::CmpXchg, _) => 0..1,
        (Opcode::Store, _) | (_, Some(Memset)) => 1..2,
        (_, Some(Memcpy | Memmove)) => 1..3,
        _ => 0..0,
    }
}

/// The instruction before which an operand must be ready. For a phi, that ends the block that it comes from.
pub(in crate::lower) fn needed_before(body: &Body, user: Inst, position: usize) -> Inst {
    let from = body
        .operands(user)
        .get(position + 1)
        .and_then(|it| it.as_block());
    let from = from.filter(|_| body.opcode(user) == Opcode::Phi);
    from.and_then(|it| body.last(it)).unwrap_or(user)
}
