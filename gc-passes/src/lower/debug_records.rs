//! Debug records that say where a source variable is, and the intrinsics that stand for them.

use tenure_core::Context;
use tenure_core::ir::{Body, Builder, DetailsId, Inst, NodeId, Opcode, Symbol, Type, Value};

use super::scope::Scope;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// The variable lies at this address throughout.
    Declare,
    /// It has this value from here on.
    Value,
}

impl Kind {
    /// As a record, and as an intrinsic.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Declare => ("dbg_declare", "llvm.dbg.declare"),
            Self::Value => ("dbg_value", "llvm.dbg.value"),
        }
    }
}

/// One that describes a single value of its function. It can be read after it is removed.
#[derive(Clone, Copy)]
pub(super) struct Record {
    pub(super) inst: Inst,
    /// The place of that value among the operands. The variable and the expression follow.
    first: usize,
    wrapper: Inst,
}

impl Record {
    pub(super) fn of(context: &Context, body: &Body, inst: Inst, kind: Kind) -> Option<Self> {
        let (record, intrinsic) = kind.names();
        let first = match body.opcode(inst) {
            Opcode::DebugRecord if context.details(body.details(inst)).operation == record => 0,
            Opcode::Call if body.call(context, inst)?.target_name()? == intrinsic.as_bytes() => 1,
            _ => return None,
        };
        let &[described, _, _, ..] = body.operands(inst).get(first..)? else {
            return None;
        };
        let wrapper = body.defined_by(described, Opcode::MetadataValue)?;
        body.operands(wrapper).first().map(|_| Self {
            inst,
            first,
            wrapper,
        })
    }

    pub(super) fn value(self, body: &Body) -> Value {
        body.operands(self.wrapper)[0]
    }

    pub(super) fn expression(self, body: &Body) -> Value {
        body.operands(self.inst)[self.first + 2]
    }

    pub(super) fn set_expression(self, body: &mut Body, expression: Value) {
        body.operands_mut(self.inst)[self.first + 2] = expression;
    }

    /// Equal for all restatements of one record. The location tells inlined copies of a variable apart.
    pub(super) fn variable(self, body: &Body) -> (Vec<Value>, Option<NodeId>) {
        let rest = body.operands(self.inst)[self.first + 1..].to_vec();
        (rest, body.attachment(self.inst, Symbol::DEBUG))
    }

    /// Writes a record of the same variable before `next`.
    pub(super) fn restate(
        self,
        scope: &Scope,
        body: &mut Body,
        kind: Kind,
        value: Value,
        next: Inst,
    ) -> Self {
        let (context, (record, intrinsic)) = (scope.context, kind.names());
        let (opcode, mut details) = (body.opcode(self.inst), body.details(self.inst));
        let mut operands = body.operands(self.inst).to_vec();
        let plain = DetailsId::default();
        let wrapper = body.create_inst(Opcode::MetadataValue, Type::METADATA, plain, &[value]);
        // The record itself has the position of the variable's declaration.
        body.inherit_position(wrapper, next, Symbol::DEBUG);
        operands[self.first] = wrapper.into();
        match body.call(context, self.inst).map(|it| it.function_type()) {
            Some(ty) => {
                let intrinsic = scope.declare(intrinsic, ty);
                operands[0] = body.import(context, context.address_of(intrinsic));
            }
            None => details = context.edit_details(details, |it| it.operation = record.into()),
        }
        let mut builder = scope.before(body, self.inst);
        Self {
            inst: builder
                .at(next)
                .inst(opcode, Type::VOID, details, &operands),
            wrapper,
            ..self
        }
    }

    /// Writes before a restated record, with the position of the instruction that it was put before.
    pub(super) fn at_assignment<'a>(self, scope: &Scope<'a>, body: &'a mut Body) -> Builder<'a> {
        let mut builder = scope.before(body, self.wrapper);
        builder.at(self.inst);
        builder
    }
}
