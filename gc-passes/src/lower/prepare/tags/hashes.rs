//! Tells a hash of an address from arithmetic on an immediate, which the optimiser is free to move.

use rustc_hash::FxHashSet;
use tenure_core::ir::{Body, Inst, Opcode};

use crate::lower::scope::Scope;

/// The instructions whose results may lead to a hash.
pub(crate) fn may_be_hashed(scope: &Scope, body: &Body) -> FxHashSet<Inst> {
    let carries = |inst: Inst| {
        (body.opcode(inst).is_pure() || body.intrinsic(scope.context, inst).is_some())
            && !matches!(body.opcode(inst), Opcode::ICmp | Opcode::FCmp)
            && scope.context.address_space(body.type_of(inst)).is_none()
    };
    let mut pending = Vec::from_iter(body.all_insts().filter(|&it| scrambles(scope, body, it)));
    let mut found = FxHashSet::default();
    while let Some(inst) = pending.pop() {
        if found.insert(inst) && carries(inst) {
            pending.extend(body.operands(inst).iter().filter_map(|it| it.as_inst()));
        }
    }
    found
}

/// Whether it is a step that hashes take, and that tagging, untagging and sums do not.
fn scrambles(scope: &Scope, body: &Body, inst: Inst) -> bool {
    let constant = body
        .operands(inst)
        .iter()
        .rev()
        .find_map(|&it| body.int(scope.context, it));
    let tags = scope.tag_bits as i64 | 7;
    match (body.opcode(inst), constant) {
        (Opcode::URem | Opcode::SRem, Some(2 | 4 | 8)) => false,
        (Opcode::URem | Opcode::SRem | Opcode::UDiv, _) => true,
        (Opcode::LShr, by) => by.is_none_or(|it| (3..48).contains(&it)),
        (Opcode::Mul, Some(factor)) => factor.unsigned_abs() > 16 && factor.count_ones() > 1,
        (Opcode::And, Some(mask)) => (1..u32::MAX.into()).contains(&(mask & !tags)),
        (Opcode::Call, _) => {
            let name = body
                .call(scope.context, inst)
                .and_then(|it| it.target_name());
            let mixers: [&[u8]; 4] = [
                b"llvm.fsh",
                b"llvm.bswap",
                b"llvm.bitreverse",
                b"llvm.ctpop",
            ];
            name.is_some_and(|name| mixers.iter().any(|it| name.starts_with(it)))
        }
        _ => false,
    }
}
