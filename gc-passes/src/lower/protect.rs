//! Keeps LLVM's optimiser from hiding references, and takes the guards away again afterwards.

mod guards;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::Context;
use tenure_core::analysis::Callees;
use tenure_core::ir::{Attribute, Body, Global, GlobalId, Intrinsic, Linkage, ModuleId, attr};
use tenure_core::strategy::GcName;

use super::scope::{Scope, Shared};
use crate::calls::may_have_cycle;
use crate::lower::prepare::tags;

/// Marks a function that is `noinline` only for the optimiser's sake.
const PINNED: &str = "tenure-pinned";

/// What it takes to undo [`protect`] on the optimised module.
#[derive(Debug, Default)]
pub struct Guards {
    /// Every function that the module had.
    names: FxHashSet<Box<[u8]>>,
    /// The hooks and variables that were made external, with the linkage that they had.
    exported: FxHashMap<Box<[u8]>, Linkage>,
    /// The variables that only say how a back end must declare them. The optimiser drops what nothing uses.
    declared: Vec<Global>,
    /// The address spaces that the optimiser must take for non-integral.
    pub spaces: Vec<u32>,
    /// Whether any of them has tags.
    pub has_tags: bool,
}

/// Guards a well-formed module. Functions without `gc` are guarded too, since they may be inlined.
pub fn protect(context: &mut Context, module: ModuleId) -> Guards {
    let mut guards = Guards::default();
    let used = context.strategies_used(module);
    let used: Vec<GcName> = used
        .into_iter()
        .filter(|&it| context.strategy(it).is_ok())
        .collect();
    let defined = |context: &Context| Vec::from_iter(context.bodies(module).map(|(it, _)| it));
    let spent = tags::open_helpers(context, module, &defined(context));
    tags::remove_helpers(context, module, &spent);
    let (mut shared, functions) = (Shared::new(context, module), defined(context));
    shared.callees = Callees::new(context, &shared.layout, &functions);
    let pinned = context.update_bodies(&functions, |context, function, body| {
        let name = context.strategy_name_of(function).or(used.first().copied());
        let scope = Scope::new(context, function, context.strategy(name?).ok()?, &shared);
        if !context.is_lowered(function) {
            guards::add(&scope, body);
        }
        Some(must_stay_apart(&scope, body))
    });
    for (function, _) in pinned.into_iter().filter(|&(_, it)| it == Some(true)) {
        pin(context, function);
    }
    for name in used {
        let Ok(strategy) = context.strategy(name) else {
            continue;
        };
        let spec = strategy.spec();
        guards.has_tags |= strategy.tag_bits() != 0;
        guards
            .spaces
            .extend(spec.address_spaces.iter().filter(|&&space| space != 0));
        let bases = spec
            .space
            .values()
            .filter_map(|it| it.compressed.as_ref()?.base.as_ref());
        let roots = strategy.roots();
        let of_back_end = roots.globals().iter().copied();
        let found = of_back_end
            .clone()
            .filter_map(|it| context.find_global(module, it));
        guards
            .declared
            .extend(found.filter_map(|it| copy_declaration(context.global(it))));
        let names = spec
            .hooks()
            .chain(bases.map(String::as_str))
            .chain(of_back_end);
        for hook in Vec::from_iter(names.filter_map(|it| context.find_global(module, it))) {
            // Lowering uses it later, so it must stay, and keep its signature.
            let global = context.global_mut(hook);
            if !global.is_declaration() {
                let linkage = std::mem::replace(&mut global.linkage, Linkage::External);
                guards
                    .exported
                    .entry(global.name().into())
                    .or_insert(linkage);
            }
            if context.global(hook).body().is_some() {
                pin(context, hook);
            }
        }
    }
    guards.spaces.sort_unstable();
    guards.spaces.dedup();
    for id in context.module(module).globals().to_vec() {
        guards.names.insert(context.global(id).name().into());
        context.global_mut(id).attributes.function = match context.global(id).intrinsic() {
            Some(Intrinsic::Address | Intrinsic::Base | Intrinsic::KeepAlive) => {
                guards::unmovable(context)
            }
            Some(Intrinsic::Immediate) => {
                let words = [attr::NOUNWIND, "willreturn", "speculatable", "memory(none)"];
                context.attribute_set(&words.map(Attribute::keyword))
            }
            _ => continue,
        };
    }
    guards
}

fn copy_declaration(variable: &Global) -> Option<Global> {
    (variable.is_declaration() && variable.as_function().is_none()).then(|| {
        let mut copy = Global::variable(variable.name(), variable.value_type, None);
        (copy.address_space, copy.visibility) = (variable.address_space, variable.visibility);
        copy.qualifiers = variable.qualifiers.clone();
        copy
    })
}

fn must_stay_apart(scope: &Scope, body: &Body) -> bool {
    let (context, function) = (scope.context, scope.function);
    let mut params = context.global(function).attributes.params.iter();
    // Inlining would copy such an argument with `memcpy`.
    let copies_references = params.any(|&set| {
        context
            .type_attribute(set, attr::BYVAL)
            .is_some_and(|ty| scope.holds_references(ty))
    });
    let declares_roots = || {
        body.all_insts()
            .any(|it| body.intrinsic(context, it) == Some(Intrinsic::GcRoot))
    };
    let would_gain_polls = || {
        scope.strategy.poll_hook().is_some()
            && scope.strategy.takes_for_leaf(context, function)
            && may_have_cycle(body)
    };
    context.is_lowered(function) || copies_references || declares_roots() || would_gain_polls()
}

fn pin(context: &mut Context, function: GlobalId) {
    let set = context.global(function).attributes.function;
    if !context.has_attribute(set, attr::NOINLINE) {
        let set = context.without_attributes(set, |it| it.name() == Some(attr::ALWAYSINLINE));
        let added = [
            Attribute::keyword(attr::NOINLINE),
            Attribute::text(PINNED, ""),
        ];
        let set = context.attribute_set(&[context.attributes(set), &added].concat());
        context.global_mut(function).attributes.function = set;
    }
}

impl Guards {
    /// Takes the guards out of the module that the optimiser made of the protected one.
    pub fn remove(self, context: &mut Context, module: ModuleId) {
        let shared = Shared::new(context, module);
        let functions: Vec<_> = context
            .bodies(module)
            .map(|(function, _)| function)
            .collect();
        context.update_bodies(&functions, |context, _, body| {
            guards::remove(context, module, &shared, body);
        });
        for id in context.module(module).globals().to_vec() {
            let global = context.global(id);
            let (mut set, linkage) = (global.attributes.function, self.exported.get(global.name()));
            if context.text_attribute(set, PINNED).is_some() {
                set = context.without_attributes(set, |it| {
                    it.has_key(PINNED) || it.name() == Some(attr::NOINLINE)
                });
            }
            // The optimiser brings in only functions of the C library that call nothing back.
            let is_new = global.as_function().is_some()
                && global.is_declaration()
                && !self.names.contains(global.name());
            if is_new && global.intrinsic().is_none() {
                set = context.with_attribute(set, Attribute::text(Attribute::LEAF, ""));
            }
            let global = context.global_mut(id);
            (global.attributes.function, global.linkage) =
                (set, linkage.copied().unwrap_or(global.linkage));
        }
        for variable in self.declared {
            if context.find_global(module, variable.name()).is_none() {
                _ = context.add_global(module, variable);
            }
        }
        context.remove_unreachable(module, |context, id| {
            !guards::is_guard(context.global(id).name())
        });
    }
}
