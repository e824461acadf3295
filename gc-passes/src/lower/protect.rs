//! Keeps LLVM's optimiser from hiding references, and takes the guards away again afterwards.
//!
//! The optimiser may turn a copy into integer accesses, and reuse a number that was made from an address
//! before a collection. So a copy that may hold references becomes typed accesses or an opaque call, and
//! so does a `ptrtoint` that may lead to such a number, and a cast that makes a base. Guards are found again by their names.

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::Context;
use tenure_core::analysis::{Callees, Cfg};
use tenure_core::emit::intrinsic_name;
use tenure_core::ir::{
    Attribute, AttributeSet, Body, Builder, Details, DetailsId, Global, GlobalId, Inst, Intrinsic,
    Linkage, ModuleId, Opcode, Symbol, Type, Value, attr,
};
use tenure_core::strategy::GcName;

use super::barriers::is_watched_outside;
use super::prepare::{BulkCopy, moves_only_data, promote_all, retype_atomics};
use super::scope::{Scope, Shared};
use super::tags;
use crate::calls::may_have_cycle;

/// Goes before the name of the intrinsic that a guard stands for.
const OPAQUE: &str = "tenure.opaque.";
/// Begins the name of a guard that stands for a cast to or from a reference.
const BITS: &str = "tenure.bits";
/// Marks a function that is `noinline` only for the optimiser's sake.
const PINNED: &str = "tenure-pinned";

/// What it takes to undo [`protect`] on the optimised module.
#[derive(Debug, Default)]
pub struct Guards {
    /// Every function that the module had.
    names: FxHashSet<Box<[u8]>>,
    /// The hooks that were made external, with the linkage that they had.
    exported: FxHashMap<Box<[u8]>, Linkage>,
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
            retype_atomics(&scope, body);
            if scope.tag_bits != 0 {
                expose_tags(&scope, body);
            }
            guard_body(&scope, body);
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
        let names = spec.hooks().chain(bases.map(String::as_str));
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
            Some(Intrinsic::Address | Intrinsic::Base | Intrinsic::KeepAlive) => unmovable(context),
            Some(Intrinsic::Immediate) => {
                let words = [attr::NOUNWIND, "willreturn", "speculatable", "memory(none)"];
                context.attribute_set(&words.map(Attribute::keyword))
            }
            _ => continue,
        };
    }
    guards
}

/// The attributes of a call that is never moved or merged, and touches none of the program's memory.
fn unmovable(context: &Context) -> AttributeSet {
    let words = [
        attr::NOUNWIND,
        "willreturn",
        "nomerge",
        "memory(inaccessiblemem: readwrite)",
    ];
    context.attribute_set(&words.map(Attribute::keyword))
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

/// Takes values out of their locals, so that what is done with their bits shows.
fn expose_tags(scope: &Scope, body: &mut Body) {
    tags::spell_out_puns(scope, body);
    // Lowering reports what cannot be promoted, and the guards then only see less.
    _ = promote_all(scope, body);
    for inst in Vec::from_iter(body.all_insts()) {
        let (ty, operands) = (body.type_of(inst), body.operands(inst));
        if body.opcode(inst) == Opcode::Call
            && body.intrinsic(scope.context, inst) == Some(Intrinsic::Immediate)
            && let &[_, bits] = operands
            && tags::is_plainly_immediate(scope, body, bits, ty)
        {
            body.redefine(inst, Opcode::IntToPtr, ty, DetailsId::default(), &[bits]);
            body.inherit_position(inst, inst, Symbol::DEBUG);
        }
    }
}

fn guard_body(scope: &Scope, body: &mut Body) {
    let (memory, numbers) = (
        scope.stack_memory(body, &Cfg::new(body)),
        numbers_made(scope, body),
    );
    let in_heap = |body: &Body, address| scope.is_reference(body.type_of(address));
    let is_managed = |body: &Body, it| in_heap(body, it) || is_watched_outside(scope, body, it);
    for inst in Vec::from_iter(body.all_insts()) {
        match (body.opcode(inst), body.operands(inst)) {
            _ if numbers.contains(&inst) => guard_bits(scope, body, inst),
            // The optimiser would sink it, and leave the raw address to cross a safepoint.
            (Opcode::IntToPtr | Opcode::AddrSpaceCast, &[raw]) if in_heap(body, inst.into()) => {
                let is_immediate = tags::is_plainly_immediate(scope, body, raw, body.type_of(inst));
                if !is_immediate && may_be_new_base(scope, body, raw) {
                    guard_bits(scope, body, inst);
                }
            }
            // The optimiser makes `memcpy` and `memset` of whole aggregates, unless they are volatile.
            (Opcode::Load, &[address]) | (Opcode::Store, &[_, address])
                if is_managed(body, address) =>
            {
                let value = if body.opcode(inst) == Opcode::Load {
                    inst.into()
                } else {
                    body.stored(inst)
                };
                if scope.is_aggregate_of_references(body.type_of(value)) {
                    let details = scope
                        .context
                        .edit_details(body.details(inst), |it| it.flags = "volatile".into());
                    body.set_details(inst, details);
                }
            }
            (_, &[_, to, _, size, ..])
                if body.intrinsic(scope.context, inst) == Some(Intrinsic::Memset) =>
            {
                if is_managed(body, to)
                    && scope.watched.any()
                    && !moves_only_data(scope, body, inst, size)
                {
                    guard_call(scope, body, inst);
                }
            }
            // Even data may overwrite references, and the optimiser would store it as integers.
            (_, &[_, to, _, size, ..])
                if scope.watched.overwrites
                    && let Some(copy) = BulkCopy::of(scope, body, inst)
                    && (scope.watched.copies || copy.is_data(scope, body))
                    && is_managed(body, to)
                    && !moves_only_data(scope, body, inst, size)
                    && !scope.is_safepoint(body, inst) =>
            {
                guard_call(scope, body, inst);
            }
            _ => {
                if let Some(copy) = BulkCopy::of(scope, body, inst)
                    && !copy.is_data(scope, body)
                    && !scope.is_safepoint(body, inst)
                    && !copy.spell_out(scope, body, &memory)
                {
                    guard_call(scope, body, inst);
                }
            }
        }
    }
}

/// The conversions of references whose result is used for more than a tag, a comparison or a difference.
fn numbers_made(scope: &Scope, body: &Body) -> FxHashSet<Inst> {
    let conversion = |value: Value| {
        let inst = value
            .as_inst()
            .filter(|&it| matches!(body.opcode(it), Opcode::PtrToInt | Opcode::PtrToAddr))?;
        let from = body.input(inst);
        (scope.is_reference(body.type_of(from)) && !from.is_constant()).then_some(inst)
    };
    if scope.tag_bits != 0 {
        let hashed = tags::may_be_hashed(scope, body).into_iter();
        return hashed.filter_map(|it| conversion(it.into())).collect();
    }
    let makes_number = |&user: &Inst| match (body.opcode(user), body.operands(user)) {
        (Opcode::ICmp | Opcode::IntToPtr, _) => false,
        (Opcode::Trunc, _) => body.type_of(user) != Type::I1,
        (Opcode::Sub, operands) => !operands.iter().all(|&it| conversion(it).is_some()),
        (Opcode::And, &[_, mask]) => !matches!(body.int(scope.context, mask), Some(0..8)),
        _ => true,
    };
    let used = body
        .all_insts()
        .filter(makes_number)
        .flat_map(|user| body.operands(user));
    used.filter_map(|&value| conversion(value)).collect()
}

/// False where a value is plainly an immediate, a constant, in the frame, or made from a reference.
fn may_be_new_base(scope: &Scope, body: &Body, value: Value) -> bool {
    use Opcode::{Add, AddrSpaceCast, And, BitCast, GetElementPtr, IntToPtr, Or, PtrToInt, Sub};
    let inner = |value: &Value| {
        let inst = value
            .as_inst()
            .filter(|_| !scope.is_reference(body.type_of(*value)))?;
        let keeps_address = matches!(
            body.opcode(inst),
            Add | Sub | And | Or | GetElementPtr | BitCast | IntToPtr | PtrToInt | AddrSpaceCast
        );
        let mut operands = body.operands(inst).iter().copied();
        operands.find(|it| keeps_address && !it.is_constant())
    };
    let origin = std::iter::successors(Some(value), inner)
        .take(16)
        .last()
        .unwrap_or(value);
    let is_computed = |it| {
        let opcode = body.opcode(it);
        opcode == Opcode::Alloca || opcode == Opcode::Shl || opcode.is_cast()
    };
    !(origin.is_constant()
        || scope.is_reference(body.type_of(origin))
        || origin.as_inst().is_some_and(is_computed))
}

fn guard_bits(scope: &Scope, body: &mut Body, inst: Inst) {
    let (context, ty, input) = (scope.context, body.type_of(inst), body.input(inst));
    let signature = context.function_type(ty, &[body.type_of(input)]);
    let name = intrinsic_name(context, BITS, &[ty, body.type_of(input)]);
    let guard = context.require_global(scope.module, name.as_bytes(), || {
        let mut guard = Global::function(&name, signature);
        guard.attributes.function = unmovable(context);
        guard
    });
    let operands = [body.import(context, context.address_of(guard)), input];
    body.redefine(
        inst,
        Opcode::Call,
        ty,
        context.intern_details(&Details::of_type(signature)),
        &operands,
    );
}

fn guard_call(scope: &Scope, body: &mut Body, inst: Inst) {
    let context = scope.context;
    let Some(intrinsic) = body
        .call(context, inst)
        .and_then(|it| it.target())
        .map(|it| context.global(it))
    else {
        return;
    };
    let name = [OPAQUE.as_bytes(), intrinsic.name()].concat();
    let guard = context.require_global(scope.module, &name, || {
        let mut guard = Global::function(&name, intrinsic.value_type);
        let words = [
            attr::NOUNWIND,
            "willreturn",
            "nomerge",
            "memory(argmem: readwrite)",
        ];
        guard.attributes.function = context.attribute_set(&words.map(Attribute::keyword));
        guard
    });
    body.operands_mut(inst)[0] = body.import(context, context.address_of(guard));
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
            for inst in Vec::from_iter(body.all_insts()) {
                unguard(context, module, &shared, body, inst);
            }
        });
        let is_guard = |name: &[u8]| {
            [OPAQUE, BITS]
                .iter()
                .any(|it| name.starts_with(it.as_bytes()))
        };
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
        context.remove_unreachable(module, |context, id| !is_guard(context.global(id).name()));
    }
}

fn unguard(context: &Context, module: ModuleId, shared: &Shared, body: &mut Body, inst: Inst) {
    let Some(call) = body.call(context, inst) else {
        return;
    };
    let name = call.target_name().unwrap_or_default();
    if let Some(original) = name.strip_prefix(OPAQUE.as_bytes()) {
        let ty = call.function_type();
        let intrinsic = context.require_global(module, original, || Global::function(original, ty));
        body.operands_mut(inst)[0] = body.import(context, context.address_of(intrinsic));
    } else if name.starts_with(BITS.as_bytes()) {
        let (input, ty) = (call.arguments()[0], body.type_of(inst));
        let opcode = match [body.type_of(input), ty].map(|it| context.address_space(it)) {
            [Some(_), Some(_)] => Opcode::AddrSpaceCast,
            [None, _] => Opcode::IntToPtr,
            [_, None] => Opcode::PtrToInt,
        };
        body.redefine(inst, opcode, ty, DetailsId::default(), &[input]);
        body.inherit_position(inst, inst, Symbol::DEBUG);
    } else if matches!(
        call.intrinsic(),
        Some(Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset)
    ) && body.attachment(inst, shared.data_mark.kind).is_none()
    {
        // Any that could touch references was guarded.
        Builder::new(context, body).attach(inst, shared.data_mark);
    }
}
