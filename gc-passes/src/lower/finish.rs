//! The changes that lowering makes outside the bodies of functions.

use rustc_hash::FxHashSet;
use tenure_core::Context;
use tenure_core::ir::{
    Attribute, FunctionData, Global, GlobalId, ModuleId, Signature, Type, TypeKind, attr,
};

use super::steps::Lowered;
use super::strip::strip_attributes;
use crate::Report;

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
    let mut collecting = FxHashSet::default();
    for (function, done) in lowered {
        if !done.is_coroutine {
            mapped.extend((done.roots.safepoints > 0).then_some(function));
        } else if !context
            .has_attribute(context.global(function).attributes.function, attr::UWTABLE)
        {
            // A walk crosses its frames, which have no stack map.
            add_attribute(context, function, Attribute::keyword(attr::UWTABLE));
        }
        if done.roots.needs_personality {
            require_personality(context, module, function);
        }
        count(&done, report);
        collecting.extend(done.collecting_callees);
    }
    for function in collecting.into_iter().chain(functions.iter().copied()) {
        context.global_mut(function).attributes =
            strip_attributes(context, &context.global(function).attributes);
    }
    functions
        .iter()
        .for_each(|&function| mark_lowered(context, function));
    report.count("functions lowered", functions.len());
    remove_spent_hooks(context, module);
    mapped.retain(|&function| context.try_global(function).is_ok());
    for (back_end, functions) in super::by_back_end(context, &mapped) {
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

fn count(done: &Lowered, report: &mut Report) {
    let decisions = &done.barriers;
    report.count("polls placed", done.polls);
    report.count("allocations merged", done.allocations_merged);
    report.count("bytes not zeroed", done.zeros_skipped);
    let elided = decisions.iter().filter(|it| it.elided.is_some()).count();
    report.count("barriers placed", decisions.len() - elided);
    report.count("barriers elided", elided);
    report.count("hooks inlined", done.hooks_inlined);
    report.count("safepoints", done.roots.safepoints);
    report.count("references relocated", done.roots.relocates);
    report.count("root slots", done.roots.slots);
    report.count("pointers derived again", done.derived_again);
    report.count(
        "functions that fell back to slots",
        done.roots.fell_back_to_slots.into(),
    );
}

fn add_attribute(context: &mut Context, function: GlobalId, attribute: Attribute) {
    let set = context.with_attribute(context.global(function).attributes.function, attribute);
    context.global_mut(function).attributes.function = set;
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

fn mark_lowered(context: &mut Context, function: GlobalId) {
    let (Some(name), Ok(Some(strategy))) = (
        context.strategy_name_of(function),
        context.strategy_of(function),
    ) else {
        return;
    };
    let name = context.gc_name_text(name).to_vec();
    let gc = strategy
        .roots()
        .gc_clause(strategy.spec(), &name)
        .map(|it| context.gc_name(it));
    add_attribute(
        context,
        function,
        Attribute::text(Attribute::STRATEGY, name),
    );
    add_attribute(
        context,
        function,
        Attribute::text(Attribute::FORMAT, Attribute::CURRENT_FORMAT),
    );
    if let Some(function) = context.global_mut(function).as_function_mut() {
        function.gc = gc;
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
