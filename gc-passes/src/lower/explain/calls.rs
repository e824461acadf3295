//! Why each call may collect, or may not.

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::Context;
use tenure_core::analysis::CallGraph;
use tenure_core::diagnostic::{Location, excerpt};
use tenure_core::emit::NATIVE_WRAPPER;
use tenure_core::ir::{Body, Call, GlobalId, Inst, ModuleId};
use tenure_core::strategy::Optimization;

use super::{Step, Verdict};
use crate::lower::scope::Scope;

/// What the plan knew of the whole module.
pub(super) struct Reasons {
    /// The calls that it found to be leaves.
    inferred: FxHashSet<(GlobalId, Inst)>,
    causes: Causes,
}

/// For each definition that makes a call which may collect, the first such call.
type Causes = FxHashMap<GlobalId, Option<Location>>;

fn first_collecting_calls(context: &Context, module: ModuleId) -> Causes {
    let cause = |(function, body): (GlobalId, &Body)| {
        let strategy = context.strategy_of(function).ok().flatten();
        let mut calls = body.all_insts().filter_map(|inst| body.call(context, inst));
        let first =
            calls.find(|call| strategy.map_or(call.could_collect(), |it| it.may_collect(call)))?;
        Some((function, body.location(first.inst())))
    };
    context.bodies(module).filter_map(cause).collect()
}

impl Reasons {
    pub(super) fn new(
        context: &Context,
        module: ModuleId,
        graph: &CallGraph,
        functions: &[GlobalId],
    ) -> Self {
        let inferred = functions.iter().flat_map(|&function| {
            let calls = graph.calls(function, context.strategy_name_of(function));
            calls.filter_map(move |(inst, _, vouched, collects)| {
                (!vouched && !collects).then_some((function, inst))
            })
        });
        Self {
            inferred: inferred.collect(),
            causes: first_collecting_calls(context, module),
        }
    }

    /// Intrinsics that cannot collect are too many to be worth a line.
    pub(super) fn step(
        &self,
        scope: &Scope,
        body: &Body,
        inst: Inst,
        first_added: usize,
    ) -> Option<Step> {
        let call = body
            .call(scope.context, inst)
            .filter(|it| it.intrinsic().is_none_or(|it| it.may_collect()))?;
        let reserve = scope.strategy.reserve_hook().map(|it| it.0.as_bytes());
        let reserves = reserve.is_some() && call.target_name() == reserve;
        let is_poll = inst.index() >= first_added && !reserves;
        let subject = match call.target_name() {
            _ if is_poll => "poll".to_owned(),
            _ if is_native(&call) => native_subject(&call),
            Some(name) => format!("call of @{}", excerpt(name)),
            None if call.is_inline_asm() => "inline assembly".to_owned(),
            None => "indirect call".to_owned(),
        };
        if !scope.is_safepoint(body, inst) {
            let reason = why_plain(
                scope,
                &call,
                self.inferred.contains(&(scope.function, inst)),
            );
            return Some(Step::new(
                body.location(inst),
                Verdict::PlainCall,
                subject,
                reason,
            ));
        }
        let (reason, cause) = match is_poll {
            true => ("the strategy polls here", None),
            false if reserves => ("it makes room for several allocations", None),
            false => why_safepoint(scope, &call, &self.causes),
        };
        Some(Step {
            cause,
            ..Step::new(body.location(inst), Verdict::Safepoint, subject, reason)
        })
    }
}

fn is_native(call: &Call) -> bool {
    call.target_name()
        .is_some_and(|it| it.starts_with(NATIVE_WRAPPER.as_bytes()))
}

fn native_subject(call: &Call) -> String {
    let (context, last) = (call.context(), call.arguments().last());
    match last.and_then(|&it| context.as_global(call.body().constant(it)?)) {
        Some(callee) => format!("native call of @{}", excerpt(context.global(callee).name())),
        None => "indirect native call".to_owned(),
    }
}

fn why_plain(scope: &Scope, call: &Call, is_inferred: bool) -> &'static str {
    let is_listed = call
        .target_name()
        .is_some_and(|name| scope.strategy.spec().lists_as_leaf(name));
    if scope.strategy.may_collect(call) {
        "it is a guaranteed tail call, so this frame is gone by then"
    } else if call.is_inline_asm() {
        "inline assembly is taken never to collect"
    } else if is_inferred {
        "nothing that the callee does can collect, so it is inferred to be a leaf"
    } else if !call.could_collect() {
        "it is marked \"gc-leaf-function\""
    } else if is_listed {
        "the strategy lists the callee as a leaf or a barrier"
    } else {
        "the strategy's own rule says that it never collects"
    }
}

fn why_safepoint(scope: &Scope, call: &Call, causes: &Causes) -> (&'static str, Option<Location>) {
    let context = scope.context;
    let Some(target) = call.target() else {
        return ("the callee is not known", None);
    };
    let global = context.global(target);
    let reason = if scope.strategy.is_allocator(global.name()) {
        "the strategy lists the callee as an allocator"
    } else if is_native(call) {
        "another thread may collect while native code runs"
    } else if global.intrinsic().is_some() {
        "this intrinsic calls the runtime"
    } else if global.is_declaration() {
        "the callee is not defined here, and is neither marked nor listed as a leaf"
    } else if let Some(&cause) = causes.get(&target) {
        return ("the callee has a call or a poll that may collect", cause);
    } else if !context.is_exact_definition(target) {
        "the linker may replace the callee"
    } else if !scope
        .strategy
        .allows(Optimization::InferLeaf, context, target)
    {
        "the strategy does not let the callee be inferred to be a leaf"
    } else {
        "the callee could not be proved to be a leaf"
    };
    (reason, None)
}
