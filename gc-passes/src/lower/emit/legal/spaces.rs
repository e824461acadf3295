//! Every pointer that outlives a safepoint is known to be a reference, or known to be none.

use rustc_hash::FxHashSet;
use tenure_core::Context;
use tenure_core::diagnostic::{Diagnostic, excerpt};
use tenure_core::ir::{ModuleId, Opcode, Value};

use super::Planned;
use crate::lower::analysis::liveness::Liveness;
use crate::lower::analysis::provenance::{Class, Provenance};
use crate::lower::scope::Shared;

pub(super) fn check_crossings(
    planned: &Planned,
    provenance: &Provenance,
) -> Result<(), Diagnostic> {
    let Planned {
        scope,
        body,
        cfg,
        safepoints,
    } = *planned;
    let is_stranger = |value: Value| {
        let is_own = value
            .as_inst()
            .is_some_and(|it| body.opcode(it) == Opcode::Alloca);
        // What is cast from a reference follows its object.
        scope.unlisted_space(body.type_of(value)).is_some()
            && !is_own
            && provenance.class(body, value) != Class::Address
    };
    let liveness = Liveness::new(body, cfg, safepoints, is_stranger)?;
    let crossings = liveness.first_crossings().into_iter();
    let in_values = crossings.map(|(value, safepoint)| (value, body.type_of(value), safepoint));
    let in_memory = body.all_insts().filter_map(|inst| {
        let ty = body.allocated_type(scope.context, inst)?;
        Some((inst.into(), ty, *safepoints.all().first()?))
    });
    let mut blamed = FxHashSet::default();
    for (value, ty, safepoint) in in_values.chain(in_memory) {
        if let Some(space) = scope
            .unlisted_space(ty)
            .filter(|&space| blamed.insert(space))
        {
            let message = format!(
                "{} holds a pointer into address space {space} across this safepoint, and the strategy \
                 does not list that space",
                body.describe(value)
            );
            let help = format!(
                "add {space} to `address-spaces` if these are references, or else to `unmanaged-spaces`"
            );
            let finding = Diagnostic::error("unlisted-space", message).at_inst(body, safepoint);
            scope.report(
                finding
                    .label(scope.definition(body, value), "defined here")
                    .help(help),
            );
        }
    }
    Ok(())
}

/// Runs, slots and shadow frames hold references as wide as a plain pointer.
pub(super) fn check_widths(
    context: &Context,
    module: ModuleId,
    shared: &Shared,
    found: &mut Vec<Diagnostic>,
) {
    let (plain, mut seen) = (shared.layout.pointer_bits(0), FxHashSet::default());
    for (function, _) in context
        .bodies(module)
        .filter(|&(it, _)| !context.is_lowered(it))
    {
        if let Some(name) = context
            .strategy_name_of(function)
            .filter(|&it| seen.insert(it))
            && let Ok(strategy) = context.strategy(name)
            && let mut spaces = strategy.spaces()
            && let Some(space) = spaces.find(|&it| {
                shared.layout.pointer_bits(it) != plain && strategy.compression(it).is_none()
            })
        {
            let message = format!(
                "`{}` lists address space {space}, whose pointers have {} bits here, and a reference must have {plain}",
                excerpt(context.gc_name_text(name)),
                shared.layout.pointer_bits(space),
            );
            let error = Diagnostic::error("cannot-lower", message).in_global(context, function);
            found.push(
                error.help("keep references in a space whose pointers are as wide as plain ones, or say how this one is `compressed`"),
            );
        }
    }
}

/// Such a parameter has no base in the function.
pub(super) fn check_derived_parameters(planned: &Planned) -> Result<(), Diagnostic> {
    let Planned { scope, body, .. } = *planned;
    let is_orphan =
        |&it: &Value| scope.is_derived_type(body.type_of(it)) && !scope.caller_keeps(body, it);
    body.params().find(is_orphan).map_or(Ok(()), |param| {
        let name = body.describe(param);
        let message =
            format!("{name} is in a derived space, so this function cannot keep its object alive");
        let help = "pass the object, or set `arguments-kept-by = \"caller\"`";
        Err(Diagnostic::error("cannot-lower", message).help(help))
    })
}
