//! Whether the plan can be carried out. These rules see the very safepoints that the output will have.
//!
//! A finding that users may allow goes to the scope, and lowering goes on as best it can.

mod calls;
pub(in crate::lower) mod escapes;
mod globals;
mod hooks;
mod memory;
mod pins;
mod spaces;
mod unmanaged;
mod words;

use tenure_core::Context;
use tenure_core::analysis::{CallGraph, Cfg};
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Body, ModuleId};

pub(in crate::lower) use self::calls::blame_target_once;
pub(in crate::lower) use self::globals::survey_variables;
use crate::Report;
use crate::lower::analysis::liveness::Safepoints;
use crate::lower::analysis::provenance::Provenance;
use crate::lower::prepare::Features;
use crate::lower::scope::{Scope, Shared};

/// A function as it is planned.
struct Planned<'a> {
    scope: &'a Scope<'a>,
    body: &'a Body,
    cfg: &'a Cfg,
    safepoints: &'a Safepoints,
}

pub(in crate::lower) fn check(
    scope: &Scope,
    body: &Body,
    cfg: &Cfg,
    safepoints: &Safepoints,
    provenance: &mut Provenance,
    features: Features,
) -> Result<(), Diagnostic> {
    let planned = &Planned {
        scope,
        body,
        cfg,
        safepoints,
    };
    calls::check_target(planned)?;
    // Hooks are the collector's own code, and handle addresses as they please.
    if !scope.strategy.is_hook(scope.name()) {
        escapes::check(planned, provenance);
        memory::check_strays(planned);
        pins::check(scope, body)?;
    }
    if features.reinterprets || features.copies {
        words::check(planned, provenance, features)?;
    }
    // A conservative collector finds an address wherever it is.
    if scope.strategy.roots().is_conservative() || safepoints.all().is_empty() {
        return Ok(());
    }
    if features.allocas || features.byval {
        memory::check_mixed(planned)?;
    }
    if features.unlisted_spaces {
        spaces::check_crossings(planned, provenance)?;
    }
    if features.funclets {
        calls::check_funclet_phis(planned)?;
    }
    spaces::check_derived_parameters(planned)?;
    // Where nothing moves, it is enough to keep the objects alive, which lowering does.
    if features.returns_twice && scope.strategy.moves() {
        calls::check_setjmp(planned, provenance)?;
    }
    if features.variadic_calls && scope.strategy.moves() {
        calls::check_variadic(planned, provenance)?;
    }
    Ok(())
}

/// The rules that are about no one managed function.
pub(in crate::lower) fn check_module(
    context: &Context,
    module: ModuleId,
    graph: &CallGraph,
    shared: &Shared,
    report: &mut Report,
) {
    let found = &mut report.diagnostics;
    spaces::check_widths(context, module, shared, found);
    crate::lower::compressed::check_module(context, module, found);
    hooks::check_polls(context, module, found);
    hooks::check_unmanaged_accesses(context, module, graph, shared, found);
    unmanaged::check_escapes(context, module, graph, shared, found);
}
