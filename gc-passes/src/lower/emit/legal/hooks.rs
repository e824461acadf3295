//! Polls and barriers happen where the strategy relies on them.

use std::borrow::Cow;

use rustc_hash::FxHashSet;
use tenure_core::Context;
use tenure_core::analysis::CallGraph;
use tenure_core::diagnostic::{Diagnostic, excerpt};
use tenure_core::ir::{Body, Inst, ModuleId, Opcode};

use super::unmanaged;
use crate::lower::emit::barriers::Access;
use crate::lower::prepare::{is_integer_atomic, retype_atomics};
use crate::lower::scope::{Scope, Shared};

/// A poll that stops its thread by a fault has no call, and only calls become safepoints.
pub(super) fn check_polls(context: &Context, module: ModuleId, found: &mut Vec<Diagnostic>) {
    let strategies = context.strategies_used(module).into_iter();
    let precise = strategies.filter_map(|name| context.strategy(name).ok());
    let precise = precise.filter(|it| !it.roots().is_conservative());
    let hooks = precise.filter_map(|it| {
        let hook = context.find_global(module, it.poll_hook()?)?;
        it.safepoints()
            .polls(context, hook, it.spec())
            .any()
            .then_some(hook)
    });
    let mut seen = FxHashSet::default();
    for hook in hooks.filter(|&hook| seen.insert(hook)) {
        if let Some(body) = context.global(hook).body()
            && let Some(fault) = trap_without_call(context, body)
        {
            let name = excerpt(context.global(hook).name());
            let message = format!(
                "the poll hook `@{name}` makes no call, so no roots are known where it stops a thread"
            );
            let error = Diagnostic::error("cannot-lower", message).at_inst(body, fault);
            let help = "test a flag, and call the runtime when it is set";
            found.push(error.help(help).in_global(context, hook));
        }
    }
}

/// The last instruction that could stop the thread, if none calls a function.
fn trap_without_call(context: &Context, body: &Body) -> Option<Inst> {
    let mut trap = None;
    for inst in body.all_insts() {
        let may_trap = match body.call(context, inst) {
            Some(call) if call.intrinsic().is_none() && !call.is_inline_asm() => return None,
            Some(call) => {
                call.is_inline_asm() || call.target_name().is_some_and(|it| it.ends_with(b"trap"))
            }
            None => matches!(
                body.opcode(inst),
                Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg
            ),
        };
        trap = may_trap.then_some(inst).or(trap);
    }
    trap
}

/// A function without `gc` gets no barriers.
pub(super) fn check_unmanaged_accesses(
    context: &Context,
    module: ModuleId,
    graph: &CallGraph,
    shared: &Shared,
    found: &mut Vec<Diagnostic>,
) {
    let mut blamed = FxHashSet::default();
    for (function, strategy) in unmanaged::functions(context, module, graph) {
        if strategy.watched().any()
            && let Some(body) = context.global(function).body()
            && let scope = Scope::new(context, function, strategy, shared)
            && let Some(access) = first_watched(&scope, body)
            && blamed.insert(function)
        {
            let message = "this access needs a barrier, and this function has no `gc` clause";
            let finding =
                Diagnostic::error("unmanaged-function", message).at_inst(body, access.inst);
            found.push(
                finding
                    .help("add `gc \"NAME\"` to the `define`, or use `--adopt`")
                    .in_global(context, function),
            );
        }
    }
}

fn first_watched(scope: &Scope, body: &Body) -> Option<Access> {
    let mut body = Cow::Borrowed(body);
    if body
        .all_insts()
        .any(|it| is_integer_atomic(scope, &body, it))
    {
        retype_atomics(scope, body.to_mut());
    }
    let is_heap = |address| scope.is_reference(body.type_of(address));
    let mut accesses = body
        .all_insts()
        .filter_map(|it| Access::through(scope, &body, it, is_heap));
    accesses.find(|access| access.is_watched(scope))
}
