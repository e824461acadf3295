//! The instructions that `llc` may fold to a constant while it selects instructions.
//!
//! It does not spill such a value for a statepoint. For an `invoke` it copies the constant to a
//! register only after the call returns, so a relocate on the unwind path reads garbage.

use tenure_core::Context;
use tenure_core::analysis::Cfg;
use tenure_core::ir::{Body, Inst, Intrinsic, Opcode, Value};

pub(super) struct Foldable(Vec<bool>);

impl Foldable {
    pub(super) fn find(context: &Context, body: &Body, cfg: &Cfg) -> Self {
        let mut found = Self(vec![false; body.inst_count()]);
        // Once a branch is decided, a phi can be left with any one of its inputs.
        let mut has_dead_edges = false;
        for inst in cfg.order().iter().flat_map(|&block| body.insts(block)) {
            match (body.opcode(inst), body.operands(inst)) {
                (Opcode::Br | Opcode::Switch, &[condition, _, ..]) => {
                    has_dead_edges |= found.contains(condition);
                }
                _ => found.0[inst.index()] = found.folds(context, body, inst, has_dead_edges),
            }
        }
        found
    }

    pub(super) fn contains(&self, value: Value) -> bool {
        value.is_constant() || value.as_inst().is_some_and(|inst| self.0[inst.index()])
    }

    fn folds(&self, context: &Context, body: &Body, inst: Inst, has_dead_edges: bool) -> bool {
        let operands = body.operands(inst);
        let any = |values: &[Value]| values.iter().any(|&value| self.contains(value));
        let all = |values: &[Value]| values.iter().all(|&value| self.contains(value));
        match body.opcode(inst) {
            Opcode::Phi if has_dead_edges => any(operands),
            Opcode::Phi => {
                let mut inputs = body.incoming(inst);
                inputs.all(|(value, _)| value == inst.into() || self.contains(value))
            }
            Opcode::Select => all(&operands[1..]) || (any(&operands[..1]) && any(&operands[1..])),
            Opcode::ExtractElement => any(&operands[..1]),
            // One constant part may be the one that is extracted later.
            Opcode::InsertValue | Opcode::InsertElement | Opcode::ShuffleVector => {
                any(&operands[..2])
            }
            // Zero, or all ones, decides these alone.
            Opcode::And | Opcode::Or | Opcode::Mul => any(operands),
            Opcode::Call if body.intrinsic(context, inst) == Some(Intrinsic::SameObject) => {
                any(&operands[1..])
            }
            opcode => opcode.is_pure() && all(operands),
        }
    }
}
