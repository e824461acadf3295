//! Decides, from what is known, which operands are immediates and which are mere numbers.

use tenure_core::ir::{Body, Inst, Opcode, TypeKind, Value};

use super::addressing::{Addressing, accessed};
use super::bits;
use super::knowledge::{Knowledge, Known, Use};
use crate::lower::scope::Scope;

/// What an operand is found to be.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Finding {
    Immediate,
    Number,
}

pub(super) struct Judge<'a> {
    pub(super) scope: &'a Scope<'a>,
    pub(super) body: &'a Body,
    pub(super) addressing: &'a Addressing,
    pub(super) knowledge: &'a Knowledge<'a>,
}

impl Judge<'_> {
    /// Whether the instruction with these operands gives no address, wherever it is used.
    pub(super) fn is_number(&self, uses: &[Use]) -> bool {
        let (inst, inputs) = (uses[0].user, Vec::from_iter(uses.iter().map(|it| it.known)));
        match bits::operation(self.scope, self.body, inst) {
            Some(Opcode::PtrToInt) => {
                let is_reference = self
                    .scope
                    .is_reference(self.body.type_of(self.body.input(inst)));
                (is_reference || inputs[0].origin.is_derived) && !inputs[0].origin.is_exposed
            }
            Some(Opcode::Add) => {
                inputs.iter().any(|it| it.origin.is_exposed)
                    && self.knowledge.is_arithmetic(inst, &inputs)
            }
            _ => self.knowledge.is_signed_payload(inst),
        }
    }

    pub(super) fn of_use(
        &self,
        &Use {
            user,
            position,
            known,
        }: &Use,
    ) -> Option<Finding> {
        let (scope, body) = (self.scope, self.body);
        let (value, opcode) = (body.operands(user)[position], body.opcode(user));
        let ty = body.type_of(value);
        if opcode.is_pad() || scope.has_no_address(body, user) {
            return None;
        }
        if let Some(space) = scope.context.address_space(ty) {
            let is_address = accessed(scope, body, user).contains(&value)
                || opcode == Opcode::GetElementPtr && self.addressing.is_direct(user);
            let is_immediate = scope.is_reference(ty) && known.is_immediate(scope, space);
            return (is_immediate && !is_address).then_some(Finding::Immediate);
        }
        let is_newly_proved =
            !known.origin.is_exposed && self.knowledge.at_definition(value).origin.is_exposed;
        let is_float = matches!(scope.context.type_kind(ty), TypeKind::Float(_));
        let is_number = match opcode {
            _ if is_newly_proved => true,
            Opcode::IntToPtr => self.makes_value(user, known),
            Opcode::Phi | Opcode::Select => self.joins_object(user, value, known, is_float),
            Opcode::BitCast | Opcode::Freeze => false,
            // Only a front end that has looked at the tag can know that it has a float.
            _ if is_float && known.origin.object.is_some() => {
                let is_arithmetic =
                    opcode.is_pure() || body.intrinsic(scope.context, user).is_some();
                is_arithmetic && opcode != Opcode::InsertValue || !known.origin.is_untested
            }
            _ => false,
        };
        is_number.then_some(Finding::Number)
    }

    /// Whether a cast makes a value of a payload, and cannot be putting an address together again.
    fn makes_value(&self, cast: Inst, known: Known) -> bool {
        let tags = self.scope.tags(self.body.type_of(cast));
        known.origin.is_exposed
            && known.origin.object.is_none()
            && !self.addressing.is_direct(cast)
            && tags.is_some_and(|it| !known.bits.prove_pointer(it))
    }

    /// Whether a number meets the bits of what may be an object.
    fn joins_object(&self, merge: Inst, value: Value, known: Known, is_float: bool) -> bool {
        let (scope, body) = (self.scope, self.body);
        let Some(space) = self.knowledge.at_definition(merge.into()).origin.object else {
            return false;
        };
        let source = body.type_of(bits::original(scope, body, value));
        let was_float = is_float || matches!(scope.context.type_kind(source), TypeKind::Float(_));
        let is_payload = known.origin.is_derived && !self.addressing.is_untagged(merge);
        body.type_of(value) == body.type_of(merge)
            && scope.strategy.tags(space).is_some()
            && known.origin.object.is_none()
            && (known.is_immediate(scope, space) || was_float || is_payload)
    }
}
