//! Which reference the bits of an integer or an unmanaged pointer come from.
//!
//! The blocks are swept until nothing changes. Only phis lead backwards, and a phi changes at most
//! twice: from unseen to some origin, and from there to several.

use rustc_hash::FxHashMap;
use tenure_core::analysis::Cfg;
use tenure_core::ir::{Body, Inst, Intrinsic, Opcode, Value};

use crate::lower::scope::Scope;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    /// They do not depend on where an object lies.
    Raw,
    One(Value),
    /// They come from more than one reference, or from one on some paths only.
    Several,
}

#[derive(Default)]
pub(crate) struct Origins(FxHashMap<Inst, Origin>);

/// A mask below this keeps only tag or alignment bits, which no move changes.
const SMALLEST_ADDRESS: i64 = 4096;

impl Origins {
    pub(crate) fn trace(scope: &Scope, body: &Body, cfg: &Cfg) -> Self {
        let insts = || cfg.order().iter().flat_map(|&block| body.insts(block));
        let mut origins = Self::default();
        let mut changed = insts().any(|inst| exposed_reference(scope, body, inst).is_some());
        while std::mem::take(&mut changed) {
            for inst in insts().filter(|&inst| !scope.is_reference(body.type_of(inst))) {
                let origin = origins.compute(scope, body, inst);
                changed |= origins.0.insert(inst, origin) != Some(origin);
            }
        }
        origins
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn of(&self, value: Value) -> Origin {
        let known = value.as_inst().and_then(|inst| self.0.get(&inst));
        known.copied().unwrap_or(Origin::Raw)
    }

    fn compute(&self, scope: &Scope, body: &Body, inst: Inst) -> Origin {
        if let Some(reference) = exposed_reference(scope, body, inst) {
            return Origin::One(reference);
        }
        let operands = body.operands(inst);
        let keeps_tag = |&mask: &Value| {
            body.int(scope.context, mask)
                .is_some_and(|mask| (0..SMALLEST_ADDRESS).contains(&mask))
        };
        let either = |a: Origin, b: Origin| if a == b { a } else { Origin::Several };
        match body.opcode(inst) {
            Opcode::Phi => {
                let is_seen =
                    |input: &Value| input.as_inst().is_none_or(|it| self.0.contains_key(&it));
                let inputs = body.incoming(inst).map(|(input, _)| input).filter(is_seen);
                let seen = inputs
                    .map(|input| self.of(input))
                    .chain(self.0.get(&inst).copied());
                seen.reduce(either).unwrap_or(Origin::Raw)
            }
            Opcode::Select => either(self.of(operands[1]), self.of(operands[2])),
            Opcode::And if operands.iter().any(keeps_tag) => Origin::Raw,
            Opcode::Sub if operands.iter().all(|&it| self.of(it) != Origin::Raw) => Origin::Raw,
            Opcode::ICmp | Opcode::FCmp => Origin::Raw,
            opcode if opcode.is_pure() => self.combined(operands),
            Opcode::Call if body.intrinsic(scope.context, inst) == Some(Intrinsic::SameObject) => {
                self.combined(operands)
            }
            _ => Origin::Raw,
        }
    }

    /// The origin of arithmetic on these values.
    pub(crate) fn combined(&self, operands: &[Value]) -> Origin {
        let origins = operands.iter().map(|&operand| self.of(operand));
        let exposed = origins.filter(|&origin| origin != Origin::Raw);
        let merged = exposed.reduce(|a, b| if a == b { a } else { Origin::Several });
        merged.unwrap_or(Origin::Raw)
    }
}

/// The reference that an instruction turns into something that is not one.
fn exposed_reference(scope: &Scope, body: &Body, inst: Inst) -> Option<Value> {
    match (body.opcode(inst), body.operands(inst)) {
        (Opcode::PtrToInt | Opcode::PtrToAddr | Opcode::AddrSpaceCast, &[source]) => {
            let leaves =
                scope.is_reference(body.type_of(source)) && !scope.is_reference(body.type_of(inst));
            (leaves && !source.is_constant()).then_some(source)
        }
        _ => None,
    }
}
