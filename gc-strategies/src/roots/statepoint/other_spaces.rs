//! References outside address space 1, the only one that LLVM's statepoint strategies take for managed.
//!
//! Under the name `shadow-stack`, `llc` takes any pointer for a reference. But if it was built with
//! assertions, as llvmlite's is, it aborts at a statepoint under that name. Slots need no such name.

use rustc_hash::FxHashSet;
use tenure_core::Context;
use tenure_core::ir::{Body, GlobalId, Intrinsic, ModuleId, Value};
use tenure_core::strategy::{Scope, StrategySpec};

use crate::roots::SHADOW_STACK;

/// Whether `llc` can tell the strategy's references from other pointers.
pub(super) fn llc_knows_references(spec: &StrategySpec) -> bool {
    matches!(spec.address_spaces[..], [] | [1]) && spec.space.keys().all(|&it| it == 1)
}

/// Whether to relocate these values would take that name, in a JIT.
pub(super) fn may_abort_jit(scope: &Scope, body: &Body, values: &[Value]) -> bool {
    let context = scope.context;
    context.module(scope.module).is_for_jit
        && values
            .iter()
            .any(|&it| is_in_other_space(context, body, it))
}

fn is_in_other_space(context: &Context, body: &Body, value: Value) -> bool {
    let space = context.address_space(body.type_of(value));
    space.is_some_and(|it| it != 1)
}

/// If one of the `mapped` functions needs that name, all of its strategy get it: LLVM inlines a
/// function only into one of the same name.
pub(super) fn admit_other_spaces(context: &mut Context, module: ModuleId, mapped: &[GlobalId]) {
    let needy = mapped.iter().filter(|&&it| needs_other_name(context, it));
    let strategies = FxHashSet::from_iter(needy.map(|&it| context.strategy_name_of(it)));
    let functions = context.bodies(module).map(|(function, _)| function);
    let renamed = functions.filter(|&it| strategies.contains(&context.strategy_name_of(it)));
    for function in Vec::from_iter(renamed) {
        let name = context.gc_name(SHADOW_STACK);
        if let Some(function) = context.global_mut(function).as_function_mut() {
            function.gc = Some(name);
        }
    }
}

fn needs_other_name(context: &Context, function: GlobalId) -> bool {
    let (Ok(Some(strategy)), Some(body)) = (
        context.strategy_of(function),
        context.global(function).body(),
    ) else {
        return false;
    };
    let is_statepoint = |&it: &_| body.intrinsic(context, it) == Some(Intrinsic::Statepoint);
    let statepoints = body.all_insts().filter(is_statepoint);
    let mut reported = statepoints
        .filter_map(|it| body.call(context, it))
        .flat_map(|call| ["deopt", "gc-live"].map(|tag| call.bundle(tag).unwrap_or_default()))
        .flatten();
    !llc_knows_references(strategy.spec())
        && reported.any(|&it| is_in_other_space(context, body, it))
}
