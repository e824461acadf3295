//! No address goes where it would be taken for a base, or where nobody could update it.

use tenure_core::diagnostic::{Diagnostic, Severity};
use tenure_core::ir::{Body, Call, Inst, Intrinsic, Opcode, Type, Value, attr};
use tenure_core::strategy::InteriorPointers;

use super::Planned;
use crate::calls::describe_call;
use crate::lower::analysis::provenance::{Interior, Provenance};
use crate::lower::scope::Scope;

/// How a value leaves the sight of its function.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Way {
    Returned,
    Stored,
    /// To a call that may collect.
    Passed,
    /// By a leaf that stores it.
    Kept,
    /// By a leaf that loads or stores references through it.
    Accessed,
    /// Into 32 bits, which have no room for an offset.
    Compressed,
}

/// Visits the values that leave at an instruction, if `matters` picks them.
#[inline]
pub(crate) fn for_each(
    scope: &Scope,
    body: &Body,
    inst: Inst,
    matters: impl Fn(Value) -> bool,
    mut visit: impl FnMut(Value, Way),
) {
    let (opcode, operands) = (body.opcode(inst), body.operands(inst));
    let leaving = match opcode {
        Opcode::Ret | Opcode::Resume | Opcode::Store => 0..operands.len().min(1),
        Opcode::CmpXchg | Opcode::AtomicRmw => operands.len() - 1..operands.len(),
        Opcode::AddrSpaceCast if scope.is_compressed(body.type_of(inst)) => 0..1,
        _ if opcode.is_call() => 1..operands.len(),
        _ => return,
    };
    for position in leaving {
        // Each reference is put into its aggregate just before that is needed whole.
        let mut rest = Some(operands[position]);
        while let Some(mut value) = rest.take() {
            if let Some(insert) = body.defined_by(value, Opcode::InsertValue)
                && let [outer, member] = *body.operands(insert)
                && scope.is_reference(body.type_of(member))
            {
                (rest, value) = (Some(outer), member);
            }
            let way = match opcode {
                _ if !matters(value) => None,
                Opcode::Ret | Opcode::Resume => Some(Way::Returned),
                Opcode::AddrSpaceCast => Some(Way::Compressed),
                _ => body
                    .call(scope.context, inst)
                    .map_or(Some(Way::Stored), |call| {
                        way_of_operand(scope, &call, position - 1)
                    }),
            };
            if let Some(way) = way {
                visit(value, way);
            }
        }
    }
}

fn way_of_operand(scope: &Scope, call: &Call, position: usize) -> Option<Way> {
    let (body, collects) = (call.body(), scope.strategy.may_collect(call));
    let ty = body.type_of(body.operands(call.inst())[position + 1]);
    if position >= call.arguments().len() {
        // A statepoint pairs a reference in a bundle with its base.
        return (collects && !scope.is_reference(ty)).then_some(Way::Passed);
    }
    let is_void = body.type_of(call.inst()) == Type::VOID;
    let is_memset_pattern = || {
        (call.target_name()).is_some_and(|it| it.starts_with(b"llvm.experimental.memset.pattern"))
    };
    match call.intrinsic() {
        Some(Intrinsic::GcWrite | Intrinsic::Masked) => {
            (position == 0 && is_void).then_some(Way::Stored)
        }
        Some(Intrinsic::Other) => (position == 1 && is_memset_pattern()).then_some(Way::Stored),
        Some(intrinsic) if intrinsic != Intrinsic::RunsCode => None,
        _ if call.has_argument_attribute(position, attr::BYVAL) => None,
        _ if collects => Some(Way::Passed),
        _ => match scope.shared.leaves.of(call, position)? {
            fate if fate.is_kept => Some(Way::Kept),
            fate => fate.needs_barriers.then_some(Way::Accessed),
        },
    }
}

pub(super) fn check(planned: &Planned, provenance: &mut Provenance) {
    check_some(planned, provenance, |_, _| true);
}

/// `counts` picks the escapes to judge, by the base of what leaves.
pub(super) fn check_some(
    planned: &Planned,
    provenance: &mut Provenance,
    counts: impl Fn(Value, Way) -> bool,
) {
    let Planned { scope, body, .. } = *planned;
    let mut escapes = Vec::new();
    let matters = |value: Value| {
        (provenance.is_derived(value) || provenance.unknown_behind(value).is_some())
            && provenance.is_address(scope, body, value)
    };
    for inst in body.all_insts() {
        for_each(scope, body, inst, matters, |value, way| {
            escapes.push((inst, value, way))
        });
    }
    escapes.dedup();
    for (inst, value, way) in escapes {
        let finding = match scope.is_reference(body.type_of(value)) {
            _ if provenance.is_foreign(value) || !counts(provenance.peek(value), way) => None,
            true => judge_reference(planned, provenance, inst, value, way),
            false => judge_address(planned, provenance, inst, value, way),
        };
        if let Some(finding) = finding {
            scope.report(finding.at_inst(body, inst));
        }
    }
}

fn fate(scope: &Scope, body: &Body, inst: Inst, way: Way) -> String {
    let call = body
        .call(scope.context, inst)
        .map(|it| describe_call(&it))
        .unwrap_or_default();
    match way {
        Way::Returned => "returned".to_owned(),
        Way::Stored => "stored".to_owned(),
        Way::Compressed => "compressed".to_owned(),
        Way::Passed => format!("passed to {call}, which may collect"),
        Way::Kept => format!("passed to {call}, which stores or returns it"),
        Way::Accessed => format!("passed to {call}, whose barriers cannot tell its object"),
    }
}

fn judge_reference(
    planned: &Planned,
    provenance: &mut Provenance,
    inst: Inst,
    value: Value,
    way: Way,
) -> Option<Diagnostic> {
    let Planned {
        scope, body, cfg, ..
    } = *planned;
    let name = scope.context.strategy_name_of(scope.function);
    let needs_object = || name.is_none_or(|it| !scope.shared.ignore_object.contains(&it));
    let severity = match scope.strategy.interior_pointers() {
        _ if way == Way::Passed
            && scope.is_derived_type(body.type_of(value))
            && scope.caller_keeps(body, value) =>
        {
            return None;
        }
        _ if way == Way::Accessed && !needs_object() => return None,
        _ if way == Way::Compressed => Severity::Error,
        InteriorPointers::Allow => return None,
        InteriorPointers::Warn => Severity::Warning,
        _ => Severity::Error,
    };
    let interior = provenance.interior(scope, body, cfg, value)?;
    let (name, fate) = (body.describe(value), fate(scope, body, inst, way));
    let usual = "hand over the base and an offset, or set `interior-pointers = \"allow\"` if the \
                 collector finds bases itself";
    let (place, cause, help) = match interior {
        Interior::At(bytes) => (
            format!("points {bytes} bytes into an object"),
            value.as_inst(),
            usual,
        ),
        Interior::Somewhere => (
            "can point into the middle of an object".into(),
            value.as_inst(),
            usual,
        ),
        Interior::Unknown(cause) => (
            "may point anywhere".into(),
            Some(cause),
            "derive it from one reference, or make it with `tenure.base` if it is no interior pointer",
        ),
    };
    let mut finding =
        Diagnostic::error("interior-pointer", format!("{name} {place}, and is {fate}"));
    finding.severity = severity;
    Some(
        finding
            .label(cause.and_then(|it| body.location(it)), "derived here")
            .help(help),
    )
}

fn judge_address(
    planned: &Planned,
    provenance: &Provenance,
    inst: Inst,
    value: Value,
    way: Way,
) -> Option<Diagnostic> {
    let Planned { scope, body, .. } = *planned;
    let skips_barriers = match (way, body.operands(inst)) {
        (Way::Stored, &[_, address]) if body.opcode(inst) == Opcode::Store => {
            scope.is_reference(body.type_of(address)) && scope.watched.writes
        }
        _ => way == Way::Accessed,
    };
    if !skips_barriers && !scope.strategy.moves() {
        return None;
    }
    let verb = match provenance.unknown_behind(value) {
        Some(_) => "may hold",
        None => "holds",
    };
    let (name, fate) = (body.describe(value), fate(scope, body, inst, way));
    let finding = Diagnostic::error(
        "hidden-reference",
        format!("{name} {verb} the address of an object, and is {fate}"),
    );
    let made = value.as_inst().and_then(|it| body.location(it));
    Some(finding.label(made, "the collector cannot see this").help(
        "hand over the reference itself, or use `tenure.address` if the number may go out of date",
    ))
}
