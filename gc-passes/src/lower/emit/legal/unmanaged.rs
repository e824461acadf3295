//! A function without `gc` that is given objects leaves no address in them behind.
//!
//! What it makes of other pointers is its own affair, since it may be an allocator.

use rustc_hash::FxHashSet;
use tenure_core::Context;
use tenure_core::analysis::CallGraph;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Body, GlobalId, ModuleId, Opcode, Value};
use tenure_core::strategy::GcStrategy;

use super::Planned;
use super::escapes::{self, Way};
use crate::lower::analysis::liveness::Safepoints;
use crate::lower::analysis::provenance::Provenance;
use crate::lower::plan::reach_of_hooks;
use crate::lower::prepare::prepare_for_summary;
use crate::lower::scope::{Scope, Shared};

/// The program's functions without `gc`, each with the strategy that judges it. Hooks, what they call, and
/// declared leaves are the runtime's.
pub(super) fn functions<'a>(
    context: &'a Context,
    module: ModuleId,
    graph: &'a CallGraph,
) -> impl Iterator<Item = (GlobalId, &'a dyn GcStrategy)> {
    let runtime = reach_of_hooks(context, module, |strategy| strategy.hooks());
    graph
        .functions()
        .filter_map(move |(function, judge, is_leaf)| {
            let is_unmanaged = !is_leaf
                && context.strategy_name_of(function).is_none()
                && !runtime.contains_key(&function);
            Some((
                function,
                context.strategy(judge.filter(|_| is_unmanaged)?).ok()?,
            ))
        })
}

pub(super) fn check_escapes(
    context: &Context,
    module: ModuleId,
    graph: &CallGraph,
    shared: &Shared,
    found: &mut Vec<Diagnostic>,
) {
    let mut seen = FxHashSet::default();
    for (function, strategy) in functions(context, module, graph) {
        if let Some(body) = context.global(function).body()
            && body
                .params()
                .any(|it| strategy.holds_references(context, body.type_of(it)))
            && seen.insert(function)
        {
            let scope = Scope::new(context, function, strategy, shared);
            check_copy(&scope, body.clone());
            let findings = scope.take_findings().into_iter();
            found.extend(findings.map(|it| it.in_global(context, function)));
        }
    }
}

fn check_copy(scope: &Scope, mut body: Body) {
    let Ok(cfg) = &prepare_for_summary(scope, &mut body) else {
        return;
    };
    let mut provenance = Provenance::new(scope, &mut body, cfg);
    let body = &body;
    let planned = Planned {
        scope,
        body,
        cfg,
        safepoints: &Safepoints::find(body, |_| false),
    };
    let is_field = |base: Value| {
        let load = body.defined_by(base, Opcode::Load);
        load.is_some_and(|it| scope.is_reference(body.type_of(body.accessed(it))))
    };
    // Callers follow what it returns of a parameter.
    escapes::check_some(&planned, &mut provenance, |base, way| {
        is_field(base)
            || matches!(way, Way::Stored | Way::Kept) && body.params().any(|it| it == base)
    });
}
