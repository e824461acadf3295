//! Leaf inference: finds the functions that never collect, and marks the calls of them.
//!
//! Every function is assumed not to collect until one of its calls shows otherwise; that verdict
//! then spreads to its callers, each once. So a cycle of harmless functions is a cycle of leaves.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::Context;
use tenure_core::analysis::Groups;
use tenure_core::ir::{Body, Call, GlobalId, Inst, ModuleId};
use tenure_core::strategy::{GcName, GcStrategy, Optimization};

use crate::calls::{is_exact_definition, is_hook, is_naked, marked_as_leaf};
use crate::{Pass, Report, polls};

/// The pass `infer-leaves`.
pub(crate) struct InferLeaves;

impl Pass for InferLeaves {
    fn name(&self) -> &'static str {
        "infer-leaves"
    }

    fn run(&self, context: &mut Context, module: ModuleId, report: &mut Report) {
        report.count("leaf calls inferred", infer_leaves(context, module, false));
    }
}

/// Marks calls that cannot collect in the managed functions that are not lowered yet, and returns
/// how many. Unless `polls_placed`, a function that is going to be polled counts as collecting.
pub(crate) fn infer_leaves(context: &mut Context, module: ModuleId, polls_placed: bool) -> usize {
    let mut marked = 0;
    for name in context.strategies_used(module) {
        let Ok(strategy) = context.strategy(name) else {
            continue;
        };
        let inference = Inference {
            context,
            name,
            strategy,
            polls_placed,
        };
        for (function, calls) in inference.calls_of_leaves(module) {
            marked += calls.len();
            mark(context, function, &calls);
        }
    }
    marked
}

fn mark(context: &mut Context, function: GlobalId, calls: &[Inst]) {
    for &call in calls {
        let body = context.global(function).body();
        let details = body.map(|body| marked_as_leaf(context, body.details(call)));
        if let Some((body, details)) = context.global_mut(function).body_mut().zip(details) {
            body.set_details(call, details);
        }
    }
}

/// Inference as one strategy sees it. Functions without `gc` are judged by their caller's strategy;
/// those of another strategy count as collecting.
struct Inference<'a> {
    context: &'a Context,
    name: GcName,
    strategy: &'a dyn GcStrategy,
    polls_placed: bool,
}

impl Inference<'_> {
    fn calls_of_leaves(&self, module: ModuleId) -> Vec<(GlobalId, Vec<Inst>)> {
        let context = self.context;
        let bodies: Vec<_> = context.bodies(module).collect();
        let leaves = self.leaves(&bodies);
        if leaves.is_empty() {
            return Vec::new();
        }
        let addresses: FxHashSet<_> = leaves.iter().map(|&id| context.address_of(id)).collect();
        let callers = bodies.par_iter().filter(|&&(function, body)| {
            context.strategy_name_of(function) == Some(self.name)
                && !context.is_lowered(function)
                && body.constants().any(|held| addresses.contains(&held))
        });
        let calls_in = |body| {
            let calls = self.collecting_calls(body);
            let calls =
                calls.filter(|call| plain_target(call).is_some_and(|id| leaves.contains(&id)));
            calls.map(|call| call.inst()).collect()
        };
        callers.map(|&(id, body)| (id, calls_in(body))).collect()
    }

    fn leaves(&self, bodies: &[(GlobalId, &Body)]) -> FxHashSet<GlobalId> {
        let candidates: Vec<_> = bodies
            .par_iter()
            .filter_map(|&(function, body)| Some((function, self.conditions(function, body)?)))
            .collect();
        let places: FxHashMap<_, _> = (candidates.iter().map(|(id, _)| *id)).zip(0u32..).collect();
        let (mut edges, mut pending) = (Vec::new(), Vec::new());
        for (caller, (_, callees)) in candidates.iter().enumerate() {
            for callee in callees {
                match places.get(callee) {
                    Some(&callee) => edges.push((callee, caller)),
                    None => pending.push(caller),
                }
            }
        }
        let callers = Groups::new(candidates.len(), &edges);
        let mut collects = vec![false; candidates.len()];
        while let Some(function) = pending.pop() {
            if !std::mem::replace(&mut collects[function], true) {
                pending.extend(&callers[function]);
            }
        }
        let verdicts = candidates.iter().zip(collects);
        verdicts
            .filter_map(|((id, _), collects)| (!collects).then_some(*id))
            .collect()
    }

    /// The functions that must be leaves for `function` to be one; `None` if it cannot be.
    fn conditions(&self, function: GlobalId, body: &Body) -> Option<Vec<GlobalId>> {
        let (context, strategy) = (self.context, self.strategy);
        let own = context.strategy_name_of(function);
        let eligible = own.is_none_or(|own| own == self.name)
            && strategy.allows(Optimization::InferLeaf, context, function)
            && is_exact_definition(context, function)
            && !is_naked(context, function)
            && !is_hook(strategy, context.global(function).name());
        if !eligible {
            return None;
        }
        let defined_target =
            |call| plain_target(&call).filter(|&callee| !context.global(callee).is_declaration());
        let callees: Option<Vec<_>> = self.collecting_calls(body).map(defined_target).collect();
        callees.filter(|_| {
            self.polls_placed
                || own.is_none()
                || !polls::needs_polls(context, function, body, strategy)
        })
    }

    fn collecting_calls<'b>(&'b self, body: &'b Body) -> impl Iterator<Item = Call<'b>> {
        let calls = body.all_insts();
        calls
            .filter_map(|inst| body.call(self.context, inst))
            .filter(|call| self.strategy.may_collect(call))
    }
}

/// The function that a call runs, unless the front end asked for a safepoint there: the runtime
/// may then patch the call or inspect the frame, whatever the callee does.
fn plain_target(call: &Call) -> Option<GlobalId> {
    let wants_safepoint = call.bundles().any(|(tag, _)| tag != b"funclet")
        || call.text_attribute("statepoint-id").is_some()
        || call.text_attribute("statepoint-num-patch-bytes").is_some();
    call.target().filter(|_| !wants_safepoint)
}
