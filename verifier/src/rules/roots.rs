//! For each reference, the base or the merge that it is computed from.

use tenure_core::ir::{Inst, Value};

use crate::analysis::Subject;

pub(super) struct Roots(Vec<Value>);

impl Roots {
    pub(super) fn new(subject: &Subject) -> Self {
        let all = (0..subject.body.inst_count()).map(|index| Inst::from_index(index).into());
        let mut roots = Self(all.collect());
        for &inst in subject.insts.iter().filter(|&&inst| subject.holds(inst)) {
            if let Some(source) = subject.derived_from(inst) {
                roots.0[inst.index()] = roots.of(source);
            }
        }
        roots
    }

    pub(super) fn of(&self, value: Value) -> Value {
        value.as_inst().map_or(value, |inst| self.0[inst.index()])
    }
}
