//! Removes unused computations on references, which would keep their operands alive.

use tenure_core::ir::{Body, Inst};

use crate::lower::scope::Scope;

/// Instructions from `first_added` on are the lowering's own, and go whatever their type.
pub(crate) fn remove_dead_references(scope: &Scope, body: &mut Body, first_added: usize) {
    let mut is_dead = vec![false; body.inst_count()];
    let mut needed: Vec<Inst> = Vec::with_capacity(body.inst_count());
    for inst in body.all_insts() {
        let is_ours = || inst.index() >= first_added || scope.holds_references(body.type_of(inst));
        match body.opcode(inst).is_pure() && is_ours() {
            true => is_dead[inst.index()] = true,
            false => needed.push(inst),
        }
    }
    while let Some(inst) = needed.pop() {
        for used in body.operands(inst).iter().filter_map(|it| it.as_inst()) {
            if std::mem::take(&mut is_dead[used.index()]) {
                needed.push(used);
            }
        }
    }
    for index in (0..is_dead.len()).filter(|&index| is_dead[index]) {
        body.remove(Inst::from_index(index));
    }
}
