//! The changes that lowering makes outside the bodies of functions.

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::Context;
use tenure_core::emit::require_unwind_tables;
use tenure_core::ir::{
    Attribute, FunctionData, Global, GlobalId, ModuleId, Signature, Type, TypeKind,
};
use tenure_core::strategy::GcName;

use super::selection::by_back_end;
use super::steps::Lowered;
use crate::Report;
use crate::lower::roots::strip::strip_attributes;

/// What becomes of the stack map that `llc` writes for a lowered module.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StackMapFate {
    /// A linker gets it as it is.
    Linked,
    /// It gives way to a table whose parts follow their functions.
    Replaced,
}

/// `mapped` are the functions that came with statepoints of their own.
pub(super) fn finish_module(
    context: &mut Context,
    module: ModuleId,
    functions: &[GlobalId],
    lowered: Vec<(GlobalId, Lowered)>,
    mut mapped: Vec<GlobalId>,
    stack_map: StackMapFate,
    report: &mut Report,
) {
    count(&lowered, report);
    let mut collecting = FxHashSet::default();
    for (function, done) in lowered {
        if done.is_coroutine {
            // A walk crosses its frames, which have no stack map.
            require_unwind_tables(context, &[function]);
        } else if done.roots.safepoints > 0 {
            mapped.push(function);
        }
        if done.roots.needs_personality {
            require_personality(context, module, function);
        }
        collecting.extend(done.collecting_callees);
    }
    let mut stripped = FxHashMap::default();
    for function in collecting.into_iter().chain(functions.iter().copied()) {
        let old = std::mem::take(&mut context.global_mut(function).attributes);
        let new = stripped
            .entry(old)
            .or_insert_with_key(|old| strip_attributes(context, old));
        context.global_mut(function).attributes = new.clone();
    }
    let mut by_strategy = FxHashMap::<_, Vec<_>>::default();
    for &function in functions {
        if let Some(name) = context.strategy_name_of(function) {
            by_strategy.entry(name).or_default().push(function);
        }
    }
    for (name, functions) in by_strategy {
        mark_lowered(context, name, &functions);
    }
    report.count("functions lowered", functions.len());
    remove_spent_hooks(context, module);
    mapped.retain(|&function| context.try_global(function).is_ok());
    for (back_end, functions) in by_back_end(context, &mapped) {
        back_end.finish(context, module, &functions);
        if stack_map == StackMapFate::Linked {
            back_end.prepare_for_linker(context, module, &functions);
        }
    }
}

/// Gives a personality to each function with pads that a seam has added after the first `known` globals.
pub(super) fn admit_helpers(context: &mut Context, module: ModuleId, known: usize) {
    context.admit_required_globals(module);
    let has_pads = |&function: &GlobalId| {
        let body = context.global(function).body();
        body.is_some_and(|body| body.all_insts().any(|it| body.opcode(it).is_pad()))
    };
    let added = context.module(module).globals()[known..].iter().copied();
    for function in Vec::from_iter(added.filter(has_pads)) {
        require_personality(context, module, function);
    }
}

fn count(lowered: &[(GlobalId, Lowered)], report: &mut Report) {
    let mut total = |name, amount: fn(&Lowered) -> usize| {
        if !lowered.is_empty() {
            report.count(name, lowered.iter().map(|(_, it)| amount(it)).sum());
        }
    };
    fn elided(done: &Lowered) -> usize {
        let decisions = done.barriers.iter();
        decisions.filter(|it| it.elided.is_some()).count()
    }
    total("polls placed", |it| it.polls);
    total("allocations merged", |it| it.allocations_merged);
    total("bytes not zeroed", |it| it.zeros_skipped);
    total("barriers placed", |it| it.barriers.len() - elided(it));
    total("barriers elided", elided);
    total("hooks inlined", |it| it.hooks_inlined);
    total("safepoints", |it| it.roots.safepoints);
    total("references relocated", |it| it.roots.relocates);
    total("root slots", |it| it.roots.slots);
    total("pointers derived again", |it| it.derived_again);
    total("functions that fell back to slots", |it| {
        it.roots.fell_back_to_slots.into()
    });
}

/// C's personality runs cleanups for the exceptions of any language.
fn require_personality(context: &mut Context, module: ModuleId, function: GlobalId) {
    const NAME: &str = "__gcc_personality_v0";
    if context
        .function_data(function, FunctionData::Personality)
        .is_none()
    {
        let signature = Signature {
            result: Type::I32,
            params: [].into(),
            variadic: true,
        };
        let declare =
            || Global::function(NAME, context.intern_type(&TypeKind::Function(signature)));
        let personality =
            context.address_of(context.require_global(module, NAME.as_bytes(), declare));
        context.admit_required_globals(module);
        context.set_function_data(function, FunctionData::Personality, Some(personality));
    }
}

fn mark_lowered(context: &mut Context, name: GcName, functions: &[GlobalId]) {
    let Ok(strategy) = context.strategy(name) else {
        return;
    };
    let name = context.gc_name_text(name).to_vec();
    let gc = strategy
        .roots()
        .gc_clause(strategy.spec(), &name)
        .map(|it| context.gc_name(it));
    context.edit_function_attributes(functions, |context, set| {
        let set = context.with_attribute(set, Attribute::text(Attribute::STRATEGY, &name));
        context.with_attribute(
            set,
            Attribute::text(Attribute::FORMAT, Attribute::CURRENT_FORMAT),
        )
    });
    for &id in functions {
        if let Some(function) = context.global_mut(id).as_function_mut() {
            function.gc = gc;
        }
    }
}

/// Removes the local hooks that nothing calls once they are inlined.
fn remove_spent_hooks(context: &mut Context, module: ModuleId) {
    let strategies = context.strategies_used(module).into_iter();
    let strategies = strategies.filter_map(|name| context.strategy(name).ok());
    let names = strategies.flat_map(|strategy| strategy.hooks());
    let hooks = names.filter_map(|name| context.find_global(module, name));
    let local: Vec<_> = hooks
        .filter(|&hook| context.global(hook).linkage.is_local())
        .collect();
    if !local.is_empty() {
        context.remove_unreachable(module, |_, global| !local.contains(&global));
    }
}
