//! Calls that no lowering can make safe.

use tenure_core::diagnostic::{Diagnostic, excerpt};
use tenure_core::emit::cannot_lower;
use tenure_core::ir::{Inst, Value};

use super::Planned;
use crate::Report;
use crate::calls::describe_call;
use crate::lower::analysis::liveness::{Liveness, Safepoints};
use crate::lower::analysis::provenance::{AddressUses, Provenance};
use crate::lower::prepare::is_funclet_pad;

const UNSUPPORTED_TARGET: &str = "unsupported-target";

pub(super) fn check_target(planned: &Planned) -> Result<(), Diagnostic> {
    let Planned { scope, body, .. } = *planned;
    let Some(&safepoint) = planned.safepoints.all().first() else {
        return Ok(());
    };
    if scope.target.has_statepoints() || !scope.strategy.roots().uses_statepoints() {
        return Ok(());
    }
    let triple = scope.context.module(scope.module).triple.as_deref();
    let triple = excerpt(triple.unwrap_or(b"this machine"));
    let message = format!("this needs a statepoint, which `llc` cannot compile for {triple}");
    let error = Diagnostic::error(UNSUPPORTED_TARGET, message).at_inst(body, safepoint);
    Err(error.help("use a strategy with `roots = \"shadow-stack\"`"))
}

/// One such finding says all that there is to say of the target.
pub(crate) fn blame_target_once(report: &mut Report) {
    let mut is_blamed = false;
    (report.diagnostics)
        .retain(|it| it.code != UNSUPPORTED_TARGET || !std::mem::replace(&mut is_blamed, true));
}

/// No code can go on the edge into a funclet pad.
pub(super) fn check_funclet_phis(planned: &Planned) -> Result<(), Diagnostic> {
    let Planned {
        scope, body, cfg, ..
    } = *planned;
    let is_pad = |&block: &_| {
        (body.first_after_phis(block)).is_some_and(|it| is_funclet_pad(body.opcode(it)))
    };
    let mut phis = cfg
        .order()
        .iter()
        .copied()
        .filter(is_pad)
        .flat_map(|pad| body.phis(pad));
    phis.find(|&phi| scope.holds_references(body.type_of(phi)))
        .map_or(Ok(()), |phi| {
            let message = "a reference cannot be reloaded on the edge into a funclet pad";
            Err(cannot_lower(body, phi, message)
                .help("pass the reference through an `alloca` instead"))
        })
}

/// The second return restores the registers of the first, whatever has moved since.
pub(super) fn check_setjmp(
    planned: &Planned,
    provenance: &mut Provenance,
) -> Result<(), Diagnostic> {
    let Planned {
        scope, body, cfg, ..
    } = *planned;
    let calls = Safepoints::find(body, |inst| scope.returns_twice(body, inst));
    let (uses, is_foreign) = (
        AddressUses::find(scope, body, provenance),
        provenance.foreign_values(),
    );
    let liveness = Liveness::new(body, cfg, &calls, |value| {
        (scope.is_reference(body.type_of(value)) || uses.has_value(value)) && !is_foreign(value)
    })?;
    let mut crossings = liveness.first_crossings();
    crossings.sort_by_key(|&(value, call)| (call, value));
    crossings.dedup_by_key(|&mut (_, call)| call);
    for (value, call) in crossings {
        let callee = body
            .call(scope.context, call)
            .map(|it| describe_call(&it))
            .unwrap_or_default();
        let message = format!(
            "{} is live across {callee}, which returns twice",
            body.describe(value)
        );
        let finding = Diagnostic::error("live-across-setjmp", message).at_inst(body, call);
        scope.report(
            (finding.label(scope.definition(body, value), "defined here"))
                .help("keep the reference in an `alloca`, with `volatile` stores and loads"),
        );
    }
    Ok(())
}

/// The callee reads such an argument from memory that no frame reports.
pub(super) fn check_variadic(
    planned: &Planned,
    provenance: &mut Provenance,
) -> Result<(), Diagnostic> {
    let Planned { scope, body, .. } = *planned;
    let mut variadic_reference = |inst: Inst| {
        let call = body
            .call(scope.context, inst)
            .filter(|it| it.intrinsic().is_none())?;
        let fixed = scope.context.signature(call.function_type())?.params.len();
        let mut extra = call.arguments().iter().enumerate().skip(fixed);
        let (_, &reference) = extra.find(|&(position, &argument): &(usize, &Value)| match call
            .copied_type(position)
        {
            Some(copied) => scope.holds_references(copied),
            None => {
                scope.holds_references(body.type_of(argument)) && !provenance.is_foreign(argument)
            }
        })?;
        Some((call, reference))
    };
    let Some((call, reference)) = planned
        .safepoints
        .all()
        .iter()
        .find_map(|&it| variadic_reference(it))
    else {
        return Ok(());
    };
    let (name, callee) = (body.describe(reference), describe_call(&call));
    let message = format!("{name} is a variadic argument of {callee}, which may collect");
    Err(Diagnostic::error("variadic-reference", message)
        .at_inst(body, call.inst())
        .label(scope.definition(body, reference), "defined here")
        .help("pass references as fixed parameters, or in an array on the stack"))
}
