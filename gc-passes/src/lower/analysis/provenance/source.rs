//! How one instruction comes by its address.

use tenure_core::ir::{Body, Call, Inst, Intrinsic, Opcode, Type, Value};
use tenure_core::strategy::Owner;

use super::classes::{Classes, unshifted};
use super::passage::may_make_base;
use super::{Class, Passage};
use crate::lower::scope::Scope;

pub(super) enum Source {
    Base,
    /// From the operand at this position.
    DerivedFrom(usize),
    /// It takes one of its inputs, or lanes of them.
    Merge,
    /// It is a base if all its inputs are, and else unknown.
    Choice,
    /// It points into the frame, which never moves.
    Stack,
    Unknown,
}

/// Whether an instruction may carry an address into or out of the references.
pub(super) fn crosses_over(scope: &Scope, body: &Body, inst: Inst) -> bool {
    let ty = body.type_of(inst);
    let is_reference = |&value: &Value| scope.is_reference(body.type_of(value));
    match body.opcode(inst) {
        Opcode::PtrToInt | Opcode::PtrToAddr | Opcode::IntToPtr | Opcode::AddrSpaceCast => {
            is_reference(&body.input(inst)) != scope.is_reference(ty)
        }
        Opcode::Call | Opcode::Invoke | Opcode::CallBr
            if ty != Type::VOID
                && !scope.is_reference(ty)
                && body.operands(inst).iter().any(is_reference) =>
        {
            body.call(scope.context, inst).is_some_and(|call| {
                let mut arguments = call.arguments().iter().enumerate();
                arguments
                    .any(|(at, it)| is_reference(it) && scope.passage(&call, at) != Passage::None)
            })
        }
        _ => false,
    }
}

/// The positions of the addresses among the operands of a merge or a choice.
pub(super) fn inputs<'a>(
    scope: &'a Scope,
    body: &'a Body,
    merge: Inst,
) -> impl Iterator<Item = usize> + 'a {
    let (len, call) = (body.operands(merge).len(), body.call(scope.context, merge));
    let positions = match (body.opcode(merge), call) {
        (_, Some(call)) => (1..call.arguments().len() + 1).step_by(1),
        (Opcode::Phi, _) => (0..len).step_by(2),
        (Opcode::Select, _) => (1..3).step_by(1),
        (Opcode::InsertElement | Opcode::ShuffleVector, _) => (0..2).step_by(1),
        _ => (0..1).step_by(1),
    };
    positions.filter(move |&at| {
        call.is_none_or(|call| {
            scope.is_reference(body.type_of(body.operands(merge)[at]))
                && scope.passage(&call, at - 1) != Passage::None
        })
    })
}

fn is_merge(opcode: Opcode) -> bool {
    use Opcode::{ExtractElement, Freeze, InsertElement, Phi, Select, ShuffleVector};
    matches!(
        opcode,
        Phi | Select | Freeze | ExtractElement | InsertElement | ShuffleVector
    )
}

impl Source {
    pub(super) fn of_reference(scope: &Scope, body: &Body, classes: &Classes, inst: Inst) -> Self {
        match Self::of_any_space(scope, body, classes, inst) {
            Self::Base if scope.is_derived_type(body.type_of(inst)) => {
                Self::of_orphan(scope, body, inst)
            }
            Self::Choice if scope.is_derived_type(body.type_of(inst)) => Self::Unknown,
            source => source,
        }
    }

    /// For a value of a derived space that comes from no reference.
    fn of_orphan(scope: &Scope, body: &Body, inst: Inst) -> Self {
        match scope.strategy.owner(scope.context, body, inst) {
            Owner::Object(address) if scope.is_reference(body.type_of(address)) => {
                let position = body.operands(inst).iter().position(|&it| it == address);
                position.map_or(Self::Unknown, Self::DerivedFrom)
            }
            Owner::Outside => Self::Stack,
            _ if body.opcode(inst).is_cast() => Self::Stack,
            _ => Self::Unknown,
        }
    }

    fn of_any_space(scope: &Scope, body: &Body, classes: &Classes, inst: Inst) -> Self {
        let operands = body.operands(inst);
        let converted = |position: usize| match classes.of(body, operands[position]) {
            Class::Fixed | Class::Data => Self::Base,
            Class::Stack => Self::Stack,
            Class::Address => Self::DerivedFrom(position),
            _ => Self::Unknown,
        };
        let is_null = |value| {
            body.constant(value)
                .is_some_and(|it| scope.context.is_zero(it))
        };
        match body.opcode(inst) {
            _ if body.attachment(inst, scope.shared.base_mark.kind).is_some() => Self::Base,
            // Indexing null is another way to write `inttoptr`.
            Opcode::GetElementPtr if is_null(body.input(inst)) && operands.len() > 1 => {
                let counts_bytes = scope.context.details(body.details(inst)).ty == Some(Type::I8);
                let is_exposed = |&it: &Value| classes.of(body, it).is_exposed();
                match counts_bytes {
                    _ if operands.iter().all(|it| it.is_constant()) => Self::DerivedFrom(0),
                    true => converted(1),
                    false if operands.iter().any(is_exposed) => Self::Unknown,
                    false => Self::DerivedFrom(0),
                }
            }
            Opcode::GetElementPtr => Self::DerivedFrom(0),
            Opcode::AddrSpaceCast if scope.recompresses(body, inst) => Self::Base,
            Opcode::AddrSpaceCast if scope.is_reference(body.type_of(body.input(inst))) => {
                Self::DerivedFrom(0)
            }
            Opcode::AddrSpaceCast | Opcode::IntToPtr => converted(0),
            Opcode::Alloca => Self::Stack,
            Opcode::Load | Opcode::AtomicRmw | Opcode::VaArg | Opcode::LandingPad => Self::Base,
            Opcode::ExtractValue if classes.of(body, body.input(inst)) != Class::Unknown => {
                Self::Base
            }
            opcode if is_merge(opcode) || opcode == Opcode::BitCast => Self::Merge,
            _ => match body.call(scope.context, inst) {
                Some(call) => Self::of_call(scope, classes, &call),
                None => Self::Unknown,
            },
        }
    }

    fn of_call(scope: &Scope, classes: &Classes, call: &Call) -> Self {
        if !may_make_base(call) {
            return Self::Unknown;
        }
        let mut source = Self::Base;
        for (position, &argument) in call.arguments().iter().enumerate() {
            let is_reference = scope.is_reference(call.body().type_of(argument));
            let class = classes.of(call.body(), argument);
            if !is_reference && !class.is_exposed() {
                continue;
            }
            source = match (scope.passage(call, position), source) {
                (Passage::None, source) => source,
                (Passage::Same | Passage::Within, Self::Base)
                    if is_reference || class == Class::Address =>
                {
                    Self::DerivedFrom(position + 1)
                }
                (Passage::Lanes, _) => Self::Merge,
                (Passage::Sometimes, Self::Base | Self::Choice) if is_reference => Self::Choice,
                _ => return Self::Unknown,
            };
        }
        // Lanes that such a load leaves alone are undefined.
        let is_predicated =
            call.intrinsic() == Some(Intrinsic::Masked) && matches!(source, Self::Base);
        if is_predicated { Self::Unknown } else { source }
    }

    /// For a value of another type that depends on where an object lies.
    pub(super) fn of_exposed(scope: &Scope, body: &Body, classes: &Classes, inst: Inst) -> Self {
        let (class, opcode) = (classes.of(body, inst), body.opcode(inst));
        let is_scaled = class == Class::Scaled || unshifted(scope, body, inst).is_some();
        let call = body.call(scope.context, inst);
        let mut parents = body
            .operands(inst)
            .iter()
            .enumerate()
            .filter(|&(at, &operand)| {
                let class = classes.of(body, operand);
                (class.is_address() || is_scaled && class == Class::Scaled)
                    && call.is_none_or(|call| {
                        (1..=call.arguments().len()).contains(&at)
                            && scope.passage(&call, at - 1) != Passage::None
                    })
            });
        match (class, parents.next(), parents.next()) {
            (Class::Number | Class::Unknown, ..) => Self::Unknown,
            // No distance from a base would keep a null null.
            (_, Some((position, _)), _)
                if call.is_some_and(|it| scope.passage(&it, position - 1) == Passage::Found) =>
            {
                Self::Unknown
            }
            _ if is_merge(opcode) && !is_scaled => Self::Merge,
            (_, Some((position, _)), None) if !is_merge(opcode) => Self::DerivedFrom(position),
            _ => Self::Unknown,
        }
    }
}
