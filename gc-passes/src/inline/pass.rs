//! The pass `inline`: small and `alwaysinline` functions, callees before their callers.

use rustc_hash::FxHashMap;
use tenure_core::Context;
use tenure_core::ir::{Body, Call, GlobalId, ModuleId, TailKind, attr};
use tenure_core::strategy::{GcStrategy, Optimization};

use super::hooks::touches_references;
use super::{Callee, Site, inline_calls};
use crate::calls::may_have_cycle;
use crate::lower::plan::polls;
use crate::{Pass, Report};

/// The most instructions in a function that is inlined unasked.
const SMALL: usize = 40;
/// The most instructions in an `alwaysinline` function. Nesting can double them at each level.
const LARGEST: usize = 2_000;

/// The pass `inline`.
pub(crate) struct Inline;

impl Pass for Inline {
    fn name(&self) -> &'static str {
        "inline"
    }

    fn run(&self, context: &mut Context, module: ModuleId, report: &mut Report) {
        let mut callees = FxHashMap::default();
        let mut inlined = 0;
        for round in rounds(context, module, is_candidate) {
            let results = context.update_bodies(&round, |context, function, body| {
                let sites = sites(context, function, body, &callees);
                inline_calls(context, function, body, &sites);
                (sites.len(), prepare(context, function, body))
            });
            for (function, (count, callee)) in results {
                inlined += count;
                callees.extend(callee.map(|callee| (function, callee)));
            }
        }
        report.count("calls inlined", inlined);
    }
}

/// Groups the functions so that each comes after the candidates that it calls. Those that wait
/// for a cycle of candidates come last, together, so recursion is never unrolled.
pub(crate) fn rounds(
    context: &Context,
    module: ModuleId,
    is_candidate: fn(&Context, GlobalId, &Body) -> bool,
) -> Vec<Vec<GlobalId>> {
    let bodies = context.bodies(module);
    let candidates = bodies.filter(|&(function, body)| is_candidate(context, function, body));
    let mut callers: FxHashMap<_, _> = candidates.map(|(id, _)| (id, Vec::new())).collect();
    let mut awaited = FxHashMap::<GlobalId, usize>::default();
    for (function, body) in context.bodies(module) {
        let count = awaited.entry(function).or_default();
        for target in body
            .all_insts()
            .filter_map(|at| body.call(context, at)?.target())
        {
            if let Some(list) = callers.get_mut(&target).filter(|_| target != function) {
                list.push(function);
                *count += 1;
            }
        }
    }
    let functions = || context.bodies(module).map(|(function, _)| function);
    let mut rounds = Vec::new();
    let mut ready: Vec<_> = functions().filter(|id| awaited[id] == 0).collect();
    while !ready.is_empty() {
        let mut next = Vec::new();
        for &caller in ready.iter().filter_map(|id| callers.get(id)).flatten() {
            let count = awaited.entry(caller).and_modify(|count| *count -= 1);
            next.extend((*count.or_default() == 0).then_some(caller));
        }
        rounds.push(std::mem::replace(&mut ready, next));
    }
    rounds.push(functions().filter(|id| awaited[id] > 0).collect());
    rounds
}

fn has_attribute(context: &Context, function: GlobalId, name: &str) -> bool {
    context.has_attribute(context.global(function).attributes.function, name)
}

fn is_candidate(context: &Context, function: GlobalId, body: &Body) -> bool {
    let limit = match has_attribute(context, function, attr::ALWAYSINLINE) {
        true => LARGEST,
        false => SMALL,
    };
    context.means_the_same_everywhere(function)
        && !has_attribute(context, function, attr::NOINLINE)
        && body.all_insts().nth(limit).is_none()
}

fn prepare(context: &Context, function: GlobalId, body: &Body) -> Option<Callee> {
    let mut targets = body
        .all_insts()
        .filter_map(|at| body.call(context, at)?.target());
    if !is_candidate(context, function, body) || targets.any(|target| target == function) {
        return None;
    }
    Callee::with_lines(context, function, body)
}

fn sites<'a>(
    context: &Context,
    caller: GlobalId,
    body: &Body,
    callees: &'a FxHashMap<GlobalId, Callee>,
) -> Vec<Site<'a>> {
    let Ok(strategy) = context.strategy_of(caller) else {
        return Vec::new();
    };
    let site = |call: Call| {
        let callee = callees.get(&call.target()?)?;
        let leaf = match strategy {
            Some(strategy) => !strategy.may_collect(&call),
            None => !call.could_collect(),
        };
        let allowed = match strategy {
            Some(strategy) => strategy_allows(context, caller, callee, strategy, leaf),
            None => context.strategy_name_of(callee.function).is_none(),
        };
        (allowed && callee.fits(&call) && is_wanted(caller, &call, callee)).then_some(Site {
            leaf,
            ..Site::new(call.inst(), callee)
        })
    };
    let calls = body.all_insts().filter_map(|inst| body.call(context, inst));
    calls.filter_map(site).collect()
}

/// Whether the attributes of both functions and of the call permit it.
fn is_wanted(caller: GlobalId, call: &Call, callee: &Callee) -> bool {
    let context = call.context();
    let [outer, inner] = [caller, callee.function].map(|id| context.global(id).attributes.function);
    let same_target = ["target-cpu", attr::TARGET_FEATURES].iter().all(|key| {
        let needed = context.text_attribute(inner, key);
        needed.is_none() || needed == context.text_attribute(outer, key)
    });
    let same_semantics = ["strictfp", "null_pointer_is_valid"]
        .iter()
        .all(|name| context.has_attribute(outer, name) == context.has_attribute(inner, name));
    same_target
        && same_semantics
        && !call.has_attribute(attr::NOINLINE)
        && (call.has_attribute(attr::ALWAYSINLINE) || !context.has_attribute(outer, attr::OPTNONE))
        && call.details().tail != Some(TailKind::MustTail)
        && call.bundle("deopt").is_none()
        && call.text_attribute(attr::STATEPOINT_ID).is_none()
}

/// Whether the callee's code gets the same treatment inside a managed caller as it would alone.
fn strategy_allows(
    context: &Context,
    caller: GlobalId,
    callee: &Callee,
    strategy: &dyn GcStrategy,
    is_leaf_call: bool,
) -> bool {
    let (function, body) = (callee.function, &callee.body);
    let is_managed = context.strategy_name_of(function).is_some();
    let agrees = match is_managed {
        true => {
            context.strategy_name_of(function) == context.strategy_name_of(caller)
                && context.is_lowered(function) == context.is_lowered(caller)
        }
        // Its accesses would gain barriers.
        false => !touches_references(context, body, strategy),
    };
    let mut calls = body.all_insts().filter_map(|inst| body.call(context, inst));
    let lacks_roots = context.is_lowered(caller) && calls.any(|call| strategy.may_collect(&call));
    let gains_polls = (is_leaf_call || !is_managed)
        && polls::is_polled(context, caller, strategy)
        && may_have_cycle(body);
    let involves_hook = [caller, function]
        .iter()
        .any(|&id| strategy.is_hook(context.global(id).name()));
    agrees
        && !gains_polls
        && !involves_hook
        && !lacks_roots
        && strategy.allows(Optimization::Inline, context, function)
}
