//! Which values that are no references are used as addresses, and so must follow their object.
//!
//! One that is used only as a number, such as a tag, a payload or a hash, is left alone.

use rustc_hash::FxHashSet;
use tenure_core::ir::{Body, Inst, Intrinsic, Opcode, Value};

use super::{Class, Passage, Provenance};
use crate::lower::scope::Scope;

#[derive(Default)]
pub(crate) struct AddressUses {
    values: FxHashSet<Value>,
    /// Each user, with the position of its operand.
    uses: FxHashSet<(Inst, usize)>,
}

impl AddressUses {
    pub(crate) fn find(scope: &Scope, body: &Body, provenance: &Provenance) -> Self {
        let (mut found, mut pending) = (Self::default(), Vec::new());
        if !provenance.has_exposures() {
            return found;
        }
        let exposed = |inst| {
            let operands = body.operands(inst).iter().enumerate();
            let operands = operands.filter(|&(_, &it)| !scope.is_reference(body.type_of(it)));
            let classes = operands.map(|(position, &it)| (position, provenance.class(body, it)));
            classes.filter(|&(_, class)| class.is_exposed())
        };
        for inst in body.all_insts() {
            let sinks = exposed(inst)
                .filter(|&(at, class)| is_sink(scope, body, provenance, inst, at, class));
            pending.extend(sinks.map(|(position, _)| (inst, position)));
        }
        while let Some((user, position)) = pending.pop() {
            let value = body.operands(user)[position];
            found.uses.insert((user, position));
            let Some(inst) = value.as_inst().filter(|_| found.values.insert(value)) else {
                continue;
            };
            let result = provenance.class(body, value);
            let parts = exposed(inst)
                .filter(|_| !scope.has_no_address(body, inst))
                .filter(|&(position, class)| {
                    class.is_address()
                        || class == Class::Scaled && !result.is_address()
                        || result == Class::Number
                        || provenance.parent(inst) == Some(position)
                });
            pending.extend(parts.map(|(position, _)| (inst, position)));
        }
        found
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub(crate) fn has_value(&self, value: Value) -> bool {
        self.values.contains(&value)
    }

    pub(crate) fn has_use(&self, user: Inst, position: usize) -> bool {
        self.uses.contains(&(user, position))
    }
}

/// Whether a value is the low bits of a reference. Two of those differ as the whole addresses do.
fn is_shortened(scope: &Scope, body: &Body, value: Value) -> bool {
    let input = |value, opcode| Some(body.operands(body.defined_by(value, opcode)?)[0]);
    let bits = input(value, Opcode::Trunc).unwrap_or(value);
    input(bits, Opcode::PtrToInt).is_some_and(|it| scope.is_reference(body.type_of(it)))
}

/// Whether an instruction needs an operand to be up to date, whatever becomes of its result.
fn is_sink(
    scope: &Scope,
    body: &Body,
    provenance: &Provenance,
    user: Inst,
    position: usize,
    class: Class,
) -> bool {
    let operands = body.operands(user);
    let is_pointer = scope
        .context
        .address_space(body.type_of(operands[position]))
        .is_some();
    let is_handed_on = class.is_address() || class == Class::Scaled && is_pointer;
    match body.opcode(user) {
        _ if scope.has_no_address(body, user) => false,
        Opcode::IntToPtr | Opcode::AddrSpaceCast => scope.is_reference(body.type_of(user)),
        Opcode::GetElementPtr if scope.is_reference(body.type_of(user)) => {
            class.is_address() || provenance.unknown_behind(user.into()) == Some(user)
        }
        Opcode::ICmp => class.is_address() && !operands[1 - position].is_constant(),
        Opcode::GetElementPtr => class.is_address() && provenance.class(body, user) == Class::Data,
        Opcode::Sub if operands.iter().all(|&it| is_shortened(scope, body, it)) => true,
        opcode if opcode.is_binary() => operands
            .iter()
            .all(|&it| provenance.class(body, it).is_address()),
        opcode if opcode.is_pure() || matches!(opcode, Opcode::Switch | Opcode::Br) => false,
        _ => body.call(scope.context, user).map_or(is_handed_on, |call| {
            let argument = position
                .checked_sub(1)
                .filter(|&at| at < call.arguments().len());
            match (call.intrinsic(), argument) {
                (Some(Intrinsic::Base), _) => matches!(class, Class::Address | Class::Negated),
                (Some(Intrinsic::Other), Some(at)) if !is_pointer => {
                    // `llvm.ucmp` compares two addresses.
                    let arguments = call.arguments().iter();
                    let addresses =
                        arguments.filter(|&&it| provenance.class(body, it).is_address());
                    is_handed_on
                        && match scope.passage(&call, at) {
                            Passage::Number => addresses.count() > 1,
                            passage => passage != Passage::Scaled,
                        }
                }
                _ => is_handed_on,
            }
        }),
    }
}
