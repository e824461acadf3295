//! Decides which instructions are safepoints, and writes that into the code: polls become calls, and a
//! call is marked as a leaf exactly if it is one. No later stage decides it again.

mod hook_callees;
pub(super) mod merge;
pub(crate) mod polls;

use tenure_core::Context;
use tenure_core::analysis::CallGraph;
use tenure_core::diagnostic::{Diagnostic, excerpt};
use tenure_core::emit::marked_as_leaf;
use tenure_core::ir::{Attribute, Body, DetailsId, GlobalId, Inst, ModuleId};

pub(super) use self::hook_callees::{poll_hook_callees, reach_of_hooks};
use crate::{Pass, Report};

/// The pass `infer-leaves`.
pub(crate) struct InferLeaves;

impl Pass for InferLeaves {
    fn name(&self) -> &'static str {
        "infer-leaves"
    }

    fn run(&self, context: &mut Context, module: ModuleId, report: &mut Report) {
        let functions = super::unlowered_functions(context, module, &mut Report::default());
        let polled = polls::plan(context, &functions);
        let graph = CallGraph::new(context, module, |it, _| polled.contains_key(&it));
        settle_calls(context, &graph, &functions, report);
    }
}

/// Marks the calls that cannot collect, and unmarks those that can.
pub(super) fn settle_calls(
    context: &mut Context,
    graph: &CallGraph,
    functions: &[GlobalId],
    report: &mut Report,
) {
    let misjudged = |context: &Context, function| {
        let calls = graph.calls(function, context.strategy_name_of(function));
        calls.filter(|&(_, _, vouched, collects)| vouched == collects)
    };
    let has_work = |&function: &GlobalId| misjudged(context, function).next().is_some();
    let functions: Vec<_> = functions.iter().copied().filter(has_work).collect();
    let outcomes = context.update_bodies(&functions, |context, function, body| {
        let (mut marked, mut errors) = (0, Vec::new());
        for (inst, callee, _, collects) in misjudged(context, function) {
            let name = || String::from_utf8_lossy(context.global(callee).name());
            tracing::debug!(target: "tenure::plan", callee = %name(), collects, "call judged by its callee");
            if collects {
                body.set_details(inst, unmarked(context, body.details(inst)));
                errors.extend(check_unmarked(context, function, body, inst));
            } else {
                body.set_details(inst, marked_as_leaf(context, body.details(inst)));
                marked += 1;
            }
        }
        (marked, errors)
    });
    report.count(
        "calls inferred as leaves",
        outcomes.iter().map(|(_, it)| it.0).sum(),
    );
    report
        .diagnostics
        .extend(outcomes.into_iter().flat_map(|(_, it)| it.1));
}

fn unmarked(context: &Context, call: DetailsId) -> DetailsId {
    context.edit_details(call, |details| {
        let attributes = &mut details.call.attributes.function;
        *attributes = context.without_attributes(*attributes, |it| it.has_key(Attribute::LEAF));
    })
}

/// The strategy may still take the call for a leaf, by a list or a rule that the callee's does not share.
fn check_unmarked(
    context: &Context,
    function: GlobalId,
    body: &Body,
    inst: Inst,
) -> Option<Diagnostic> {
    let (call, strategy) = (
        body.call(context, inst)?,
        context.strategy_of(function).ok()??,
    );
    let callee = context.global(call.target().filter(|_| !strategy.may_collect(&call))?);
    let message = format!(
        "this function's strategy takes the call of `@{}` for a leaf, but the callee polls or may collect",
        excerpt(callee.name())
    );
    let error = Diagnostic::error("leaf-may-collect", message).at_inst(body, inst);
    let help = "mark the definition \"gc-leaf-function\", so that it gets no polls, or do not list it as a leaf";
    Some(
        error
            .label(callee.location, "defined here")
            .help(help)
            .in_global(context, function),
    )
}
