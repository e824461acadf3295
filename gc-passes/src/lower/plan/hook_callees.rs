//! The functions that run on behalf of a strategy's hooks.

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::Context;
use tenure_core::diagnostic::{Diagnostic, excerpt};
use tenure_core::ir::{GlobalId, ModuleId};
use tenure_core::strategy::GcStrategy;

use super::polls;
use crate::Report;

/// The bodies that some of a module's hooks reach by direct calls, each with such a hook.
pub(in crate::lower) fn reach_of_hooks<'a, Names: Iterator<Item = &'a str>>(
    context: &'a Context,
    module: ModuleId,
    hooks: impl Fn(&'a dyn GcStrategy) -> Names,
) -> FxHashMap<GlobalId, GlobalId> {
    let strategies = context.strategies_used(module).into_iter();
    let names = strategies
        .filter_map(|name| context.strategy(name).ok())
        .flat_map(hooks);
    let hooks = names.filter_map(|name| context.find_global(module, name));
    let (mut pending, mut reached): (Vec<_>, _) =
        (hooks.map(|it| (it, it)).collect(), FxHashMap::default());
    while let Some((function, hook)) = pending.pop() {
        if let Some(body) = context
            .global(function)
            .body()
            .filter(|_| !reached.contains_key(&function))
        {
            reached.insert(function, hook);
            let callees = body
                .all_insts()
                .filter_map(|it| body.call(context, it)?.target());
            pending.extend(callees.map(|callee| (callee, hook)));
        }
    }
    reached
}

/// The functions that a poll hook runs, which would recurse without end if they polled. One that other
/// code calls as well cannot do without its polls, and is an error.
pub(in crate::lower) fn poll_hook_callees(
    context: &Context,
    module: ModuleId,
    report: &mut Report,
) -> FxHashSet<GlobalId> {
    let reached = reach_of_hooks(context, module, |it| it.poll_hook().into_iter());
    let wants_polls = |&function: &GlobalId| {
        let strategy = context.strategy_of(function).ok().flatten();
        strategy.is_some_and(|strategy| polls::is_polled(context, function, strategy))
    };
    let unpolled: FxHashSet<_> = reached.keys().copied().filter(wants_polls).collect();
    let others = context
        .bodies(module)
        .filter(|(it, _)| !unpolled.is_empty() && !reached.contains_key(it));
    for (function, body) in others {
        for call in body.all_insts().filter_map(|inst| body.call(context, inst)) {
            if let Some(callee) = call.target().filter(|it| unpolled.contains(it)) {
                let [hook, name] =
                    [reached[&callee], callee].map(|it| excerpt(context.global(it).name()));
                let message =
                    format!("`@{name}` would poll here, but the poll hook `@{hook}` runs it too");
                let error = Diagnostic::error("recursive-hook", message).at_inst(body, call.inst());
                let help =
                    "give the hook a copy of its own, or take away the function's `gc` clause";
                report
                    .diagnostics
                    .push(error.help(help).in_global(context, function));
            }
        }
    }
    unpolled
}
