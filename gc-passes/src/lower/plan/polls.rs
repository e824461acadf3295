//! Polls: the strategy's code on each cycle of a function, and wherever it may recurse.
//!
//! A cycle is as a rule polled at its header, after the phis. The fewest values are live there, one poll
//! serves every latch, and no `musttail` call can come before it.

mod cycles;
mod funclets;
mod planner;
mod recursion;
mod strips;
mod trips;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::Context;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::{Body, Bundle, GlobalId, Inst, Opcode, Symbol};
use tenure_core::strategy::{GcStrategy, Polls};

use self::funclets::Funclets;
use self::planner::Planner;
use self::strips::Strip;
use crate::lower::scope::Scope;

/// `None` unless the function gets polls.
fn polls_of(context: &Context, function: GlobalId, strategy: &dyn GcStrategy) -> Option<Polls> {
    let polls = strategy
        .safepoints()
        .polls(context, function, strategy.spec());
    let exempt = !polls.any()
        || context.is_lowered(function)
        || strategy.is_hook(context.global(function).name())
        || context.is_naked(function)
        || strategy.takes_for_leaf(context, function);
    (!exempt).then_some(polls)
}

/// Whether `function` is one that gets polls.
pub(crate) fn is_polled(context: &Context, function: GlobalId, strategy: &dyn GcStrategy) -> bool {
    polls_of(context, function, strategy).is_some()
}

/// A function that gets polls.
#[derive(Clone, Copy)]
struct Polled<'a> {
    strategy: &'a dyn GcStrategy,
    polls: Polls,
    body: &'a Body,
}

/// Where one function polls.
#[derive(Default)]
pub(crate) struct Placement {
    /// The instructions that a poll must come before.
    anchors: Vec<Inst>,
    strips: Vec<Strip>,
}

/// Plans the polls of those `functions` that need any. Callees come first, so that a caller knows which
/// of its calls poll. The call that closes a cycle finds its callee unplanned, and may recurse.
pub(crate) fn plan(context: &Context, functions: &[GlobalId]) -> FxHashMap<GlobalId, Placement> {
    let polled = functions.iter().filter_map(|&function| {
        let strategy = context.strategy_of(function).ok()??;
        let polls = polls_of(context, function, strategy)?;
        let body = context.global(function).body()?;
        Some((
            function,
            Polled {
                strategy,
                polls,
                body,
            },
        ))
    });
    let polled: FxHashMap<GlobalId, Polled> = polled.collect();
    let callees = |function| {
        let Polled { body, .. } = polled[&function];
        let targets = body
            .all_insts()
            .filter_map(|it| body.call(context, it)?.target());
        (function, targets.filter(|it| polled.contains_key(it)))
    };
    // These are known whatever their bodies do.
    let at_entry = polled.iter().filter(|(_, it)| it.polls.at_entry);
    let mut effects = FxHashMap::from_iter(at_entry.map(|(&it, _)| (it, planner::Effect::Polls)));
    let (mut placements, mut seen) = (FxHashMap::default(), FxHashSet::default());
    let mut stack = Vec::new();
    for &root in functions.iter().filter(|it| polled.contains_key(it)) {
        stack.extend(seen.insert(root).then(|| callees(root)));
        while let Some((function, rest)) = stack.last_mut() {
            let function = *function;
            if let Some(callee) = rest.find(|&it| seen.insert(it)) {
                stack.push(callees(callee));
                continue;
            }
            stack.pop();
            let Polled {
                strategy,
                polls,
                body,
            } = polled[&function];
            let planner = Planner {
                context,
                function,
                body,
                strategy,
                polls,
                polled: &polled,
                effects: &effects,
            };
            let (placement, effect) = planner.plan();
            effects.insert(function, effect);
            if !(placement.anchors.is_empty() && placement.strips.is_empty()) {
                placements.insert(function, placement);
            }
        }
    }
    placements
}

/// Has the strategy write its polls, and returns how many.
pub(in crate::lower) fn place(
    scope: &Scope,
    body: &mut Body,
    placement: &Placement,
) -> Result<usize, Diagnostic> {
    let mut anchors = placement.anchors.clone();
    anchors.extend(strips::mine(scope, body, &placement.strips));
    let funclets = Funclets::new(body);
    let pads = Vec::from_iter(anchors.iter().map(|&it| funclets.enclosing(body, it)));
    let has_position = |body: &Body, inst: Inst| body.attachment(inst, Symbol::DEBUG).is_some();
    let first_with_position = body.all_insts().find(|&inst| has_position(body, inst));
    for (&anchor, pad) in anchors.iter().zip(pads) {
        let origin = first_with_position.map_or(anchor, |fallback| {
            let mut rest = std::iter::successors(Some(anchor), |&inst| body.next(inst));
            rest.find(|&inst| has_position(body, inst))
                .unwrap_or(fallback)
        });
        let first_new = body.inst_count();
        let safepoints = scope.strategy.safepoints();
        safepoints.emit_poll(scope, scope.before(body, anchor).on_behalf_of(origin))?;
        let added = (first_new..body.inst_count()).map(Inst::from_index);
        if let Some(pad) = pad {
            added
                .clone()
                .for_each(|inst| name_funclet(scope, body, inst, pad));
        }
        let is_call = |inst| {
            body.call(scope.context, inst)
                .is_some_and(|it| it.intrinsic().is_none() && !it.is_inline_asm())
        };
        if !added.clone().any(is_call) && !scope.strategy.roots().is_conservative() {
            let message =
                "the strategy's poll makes no call, so no roots are known where it stops a thread";
            let help =
                "write a call, and turn it into a load that faults in a pass after `Stage::Roots`";
            return Err(Diagnostic::error("invalid-strategy", message)
                .at_inst(body, anchor)
                .help(help));
        }
    }
    Ok(anchors.len())
}

fn name_funclet(scope: &Scope, body: &mut Body, inst: Inst, pad: Inst) {
    if body.opcode(inst) == Opcode::Call {
        let tag = b"funclet"[..].into();
        let bundled = scope.context.edit_details(body.details(inst), |details| {
            details.call.bundles.push(Bundle { tag, len: 1 });
        });
        let operands = [body.operands(inst), &[pad.into()]].concat();
        body.redefine(inst, Opcode::Call, body.type_of(inst), bundled, &operands);
    }
}
