//! Which functions of a module are to be lowered, and by which back end.

use tenure_core::Context;
use tenure_core::emit::cannot_lower;
use tenure_core::ir::{GlobalId, Intrinsic, ModuleId};
use tenure_core::strategy::Roots;

use super::plan;
use crate::Report;

/// The functions that use each kind of roots, in order of first use.
pub(super) fn by_back_end(
    context: &Context,
    functions: &[GlobalId],
) -> Vec<(Roots, Vec<GlobalId>)> {
    let mut groups = Vec::<(Roots, Vec<GlobalId>)>::new();
    for &function in functions {
        if let Ok(Some(strategy)) = context.strategy_of(function) {
            match groups.iter_mut().find(|it| it.0 == strategy.roots()) {
                Some((_, members)) => members.push(function),
                None => groups.push((strategy.roots(), vec![function])),
            }
        }
    }
    groups
}

/// The definitions that have a strategy and are not lowered. An unknown strategy is an error.
pub(super) fn unlowered_functions(
    context: &Context,
    module: ModuleId,
    report: &mut Report,
) -> Vec<GlobalId> {
    let mut functions = Vec::new();
    for (function, _) in context
        .bodies(module)
        .filter(|&(it, _)| !context.is_lowered(it))
    {
        match context.strategy_of(function) {
            Ok(strategy) => functions.extend(strategy.map(|_| function)),
            Err(error) => report
                .diagnostics
                .push(error.to_diagnostic().in_global(context, function)),
        }
    }
    functions
}

/// Separates the functions that have statepoints already, whose roots the verifier has checked, from
/// those that need work. Naked functions are neither.
pub(super) fn set_aside_statepoints(
    context: &Context,
    module: ModuleId,
    functions: &[GlobalId],
    report: &mut Report,
) -> (Vec<GlobalId>, Vec<GlobalId>) {
    let mut globals = context.module(module).globals().iter();
    let may_have_any =
        globals.any(|&it| context.global(it).intrinsic() == Some(Intrinsic::Statepoint));
    let functions = functions
        .iter()
        .filter(|&&function| !context.is_naked(function));
    functions.partition(|&&function| may_have_any && has_statepoints(context, function, report))
}

/// Also reports such a function if its strategy would have to change it.
fn has_statepoints(context: &Context, function: GlobalId, report: &mut Report) -> bool {
    let body = context.global(function).body();
    let (Some(body), Ok(Some(strategy))) = (body, context.strategy_of(function)) else {
        return false;
    };
    let is_statepoint = |&inst: &_| body.intrinsic(context, inst) == Some(Intrinsic::Statepoint);
    let Some(statepoint) = body.all_insts().find(is_statepoint) else {
        return false;
    };
    let wants_polls =
        || plan::polls::is_polled(context, function, strategy) && !strategy.has_optional_polls();
    if wants_polls() || strategy.watched().any() || !strategy.roots().uses_statepoints() {
        let message = "this function has statepoints already, so it cannot be given the \
                       strategy's polls, barriers or roots";
        let error = cannot_lower(body, statepoint, message)
            .help("lower the code as it was before its statepoints were made");
        report.diagnostics.push(error.in_global(context, function));
    }
    true
}
