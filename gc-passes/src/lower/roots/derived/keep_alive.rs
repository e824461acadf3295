//! Keeps an object alive for a conservative collector, where only a derived address still leads to it.

use rustc_hash::FxHashSet;
use tenure_core::analysis::Cfg;
use tenure_core::emit::keep_alive;
use tenure_core::ir::{Body, Inst, Intrinsic, Opcode, TailKind, Value};

use crate::lower::analysis::provenance::{Offset, Provenance};
use crate::lower::scope::Scope;

/// A conservative collector may stop a thread anywhere, when `llc` has kept only a pointer outside the
/// object. So each block uses a base after its last use of what is derived from it.
pub(super) fn show_bases(scope: &Scope, body: &mut Body, cfg: &Cfg, provenance: &mut Provenance) {
    for &block in cfg.order() {
        let mut shown = FxHashSet::default();
        for inst in Vec::from_iter(body.insts_backwards(block)) {
            for operand in body.operands(inst).to_vec() {
                if provenance.has_base(scope, body, operand)
                    && needs_base(scope, body, cfg, provenance, inst, operand)
                    && let base = provenance.base_of(scope, body, operand)
                    && shown.insert(base)
                {
                    let is_last = body.call(scope.context, inst).is_some_and(|it| {
                        it.details().tail == Some(TailKind::MustTail)
                            || it.intrinsic() == Some(Intrinsic::Deoptimize)
                    });
                    let anchor = body.next(inst).filter(|_| !is_last).unwrap_or(inst);
                    keep_alive(&mut scope.before(body, anchor), base);
                }
            }
        }
    }
}

/// An address at a fixed distance that is accessed lies in its object, and keeps that alive by itself.
fn needs_base(
    scope: &Scope,
    body: &Body,
    cfg: &Cfg,
    provenance: &mut Provenance,
    user: Inst,
    operand: Value,
) -> bool {
    let is_accessed = matches!(body.opcode(user), Opcode::Load | Opcode::Store)
        && body.operands(user).last() == Some(&operand);
    let is_field = operand
        .as_inst()
        .and_then(|it| provenance.parent(it).map(|at| body.operands(it)[at]))
        .is_some_and(|parent| !provenance.is_derived(parent))
        && matches!(
            provenance.offset(scope, body, cfg, operand),
            Offset::Exact(0..)
        );
    !(body.opcode(user).is_pure() || is_accessed && is_field)
}
