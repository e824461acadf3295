//! Inlines the small functions with which a front end tests, makes and takes apart its values. A tag that is
//! tested in one function says nothing in another.

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::Context;
use tenure_core::ir::{
    Body, Builder, GlobalId, Linkage, ModuleId, Opcode, TailKind, Type, TypeKind, attr,
};
use tenure_core::strategy::{GcStrategy, Optimization};

use crate::calls::may_have_cycle;
use crate::inline::{Callee, Site, inline_calls, rounds};

/// The most instructions in a helper, with those that it calls.
const LARGEST: usize = 256;

/// Changes none but `functions`. Returns the helpers that nothing can call any more, whose code it drops.
pub(crate) fn open_helpers(
    context: &mut Context,
    module: ModuleId,
    functions: &[GlobalId],
) -> Vec<GlobalId> {
    let mut used = context.strategies_used(module).into_iter();
    if !used.any(|name| context.strategy(name).is_ok_and(has_encodings)) {
        return Vec::new();
    }
    let functions = FxHashSet::from_iter(functions.iter().copied());
    let mut helpers = FxHashMap::<GlobalId, Callee>::default();
    for mut round in rounds(context, module, may_be_helper) {
        round.retain(|it| functions.contains(it));
        let opened = context.update_bodies(&round, |context, function, body| {
            let sites = sites(context, function, body, &helpers);
            inline_calls(context, function, body, &sites);
            let is_helper =
                may_be_helper(context, function, body) && is_helper(context, function, body);
            is_helper
                .then(|| Callee::with_lines(context, function, body))
                .flatten()
        });
        helpers.extend(opened.into_iter().filter_map(|(id, it)| Some((id, it?))));
    }
    let is_spare = |&id: &GlobalId| {
        let linkage = context.global(id).linkage;
        linkage.is_local() || matches!(linkage, Linkage::LinkOnceOdr | Linkage::AvailableExternally)
    };
    let spare = FxHashSet::from_iter(helpers.into_keys().filter(is_spare));
    let spent = context.unreachable(module, |_, id| !spare.contains(&id));
    context.update_bodies(&spent, |context, _, body| {
        *body = Body::new(&Vec::from_iter(body.params().map(|it| body.type_of(it))));
        let mut builder = Builder::new(context, body);
        let entry = builder.block("spent");
        builder
            .at_end(entry)
            .inst(Opcode::Unreachable, Type::VOID, Default::default(), &[]);
    });
    spent
}

fn has_encodings(strategy: &dyn GcStrategy) -> bool {
    strategy.tag_bits() != 0 || strategy.compresses()
}

fn may_be_helper(context: &Context, function: GlobalId, body: &Body) -> bool {
    let global = context.global(function);
    let is_eligible = context
        .strategy_of(function)
        .ok()
        .flatten()
        .is_some_and(|it| {
            has_encodings(it)
                && !it.is_hook(global.name())
                && it.allows(Optimization::Inline, context, function)
        });
    is_eligible
        && !context.is_lowered(function)
        && context.means_the_same_everywhere(function)
        && context
            .signature(global.value_type)
            .is_some_and(|it| it.result != Type::VOID)
        && body.all_insts().nth(LARGEST).is_none()
}

/// Whether it converts or retags references, and calls nothing.
fn is_helper(context: &Context, function: GlobalId, body: &Body) -> bool {
    let Ok(Some(strategy)) = context.strategy_of(function) else {
        return false;
    };
    let is_reference = |value| strategy.is_reference(context, body.type_of(value));
    let is_read = |it| body.opcode(it) == Opcode::Load && is_reference(body.accessed(it));
    let reads_objects = body.all_insts().any(is_read);
    let converts = body.all_insts().any(|inst| match body.opcode(inst) {
        Opcode::GetElementPtr => is_reference(inst.into()) && !reads_objects,
        opcode => opcode.is_cast() && (is_reference(inst.into()) || is_reference(body.input(inst))),
    });
    // A union or a copy converts in memory.
    let ends = || {
        body.params().map(|it| body.type_of(it)).chain(
            context
                .signature(context.global(function).value_type)
                .map(|it| it.result),
        )
    };
    let is_float = |ty| matches!(context.type_kind(ty), TypeKind::Float(_));
    let puns = ends().any(|it| strategy.is_reference(context, it))
        && ends().any(|it| is_float(it) || it == Type::I64)
        && !reads_objects;
    let mut calls = body.all_insts().filter_map(|it| body.call(context, it));
    (converts || puns)
        && !may_have_cycle(body)
        && calls.all(|it| it.intrinsic().is_some_and(|it| !it.may_collect()))
}

fn sites<'a>(
    context: &Context,
    caller: GlobalId,
    body: &Body,
    helpers: &'a FxHashMap<GlobalId, Callee>,
) -> Vec<Site<'a>> {
    let setting = |function| {
        let features = context.text_attribute(
            context.global(function).attributes.function,
            attr::TARGET_FEATURES,
        );
        (
            context.strategy_name_of(function),
            context.is_lowered(function),
            features,
        )
    };
    let calls = body.all_insts().filter_map(|it| body.call(context, it));
    let sites = calls.filter_map(|call| {
        let (target, helper) = helpers.get_key_value(&call.target()?)?;
        let is_plain =
            call.details().tail != Some(TailKind::MustTail) && call.details().bundles.is_empty();
        (is_plain && setting(*target) == setting(caller) && helper.fits(&call))
            .then(|| Site::new(call.inst(), helper))
    });
    sites.collect()
}

pub(crate) fn remove_helpers(context: &mut Context, module: ModuleId, spent: &[GlobalId]) {
    if !spent.is_empty() {
        let spent = FxHashSet::from_iter(spent.iter().copied());
        context.remove_unreachable(module, |_, id| !spent.contains(&id));
    }
}
