//! The opaque calls that stand in for instructions while the optimiser runs.
//!
//! It may turn a copy into integer accesses, and reuse a number that was made from an address before a
//! collection. So a copy that may hold references becomes typed accesses or a guard. A `ptrtoint` that may
//! lead to such a number becomes a guard too, as does a cast that makes a base. It may also move or fold
//! away the tagging of a new object, so the object passes through a guard that keeps its tag. Guards are
//! found again by their names.

use rustc_hash::FxHashSet;
use tenure_core::Context;
use tenure_core::analysis::Cfg;
use tenure_core::emit::intrinsic_name;
use tenure_core::ir::{
    Attribute, AttributeSet, Body, Builder, Details, DetailsId, Global, GlobalId, Inst, Intrinsic,
    ModuleId, Opcode, Symbol, Type, Value, attr,
};

use crate::lower::emit::barriers::is_watched_outside;
use crate::lower::prepare::tags;
use crate::lower::prepare::{BulkCopy, moves_only_data, promote_all, retype_atomics};
use crate::lower::scope::{Scope, Shared};

/// Goes before the name of the intrinsic that a guard stands for.
const OPAQUE: &str = "tenure.opaque.";
/// Begins the name of a guard that stands for a cast to or from a reference.
const BITS: &str = "tenure.bits";
/// Begins the name of a guard that is given a new object and its tag, and gives the object back bare.
const NEW: &str = "tenure.gets_tag";

pub(super) fn is_guard(name: &[u8]) -> bool {
    [OPAQUE, BITS, NEW]
        .iter()
        .any(|it| name.starts_with(it.as_bytes()))
}

/// The attributes of a call that is never moved or merged, and touches none of the program's memory.
pub(super) fn unmovable(context: &Context) -> AttributeSet {
    touching(context, "memory(inaccessiblemem: readwrite)")
}

fn touching(context: &Context, memory: &str) -> AttributeSet {
    let words = [attr::NOUNWIND, "willreturn", "nomerge", memory];
    context.attribute_set(&words.map(Attribute::keyword))
}

pub(super) fn add(scope: &Scope, body: &mut Body) {
    retype_atomics(scope, body);
    if scope.tag_bits != 0 {
        expose_tags(scope, body);
        tags::replace_new_objects(scope, body, |builder, call, tag| {
            guard_new(scope, builder, call, tag)
        });
    }
    guard_body(scope, body);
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

fn declare_unmovable(scope: &Scope, stem: &str, types: &[Type], signature: Type) -> GlobalId {
    let context = scope.context;
    let name = intrinsic_name(context, stem, types);
    context.require_global(scope.module, name.as_bytes(), || {
        let mut guard = Global::function(&name, signature);
        guard.attributes.function = unmovable(context);
        guard
    })
}

fn guard_new(scope: &Scope, builder: &mut Builder, call: Inst, tag: i64) -> Value {
    let (context, body) = (scope.context, builder.body());
    let ty = body.type_of(call);
    let signature = context.function_type(ty, &[ty, Type::I64]);
    let mut details = Details::of_type(signature);
    // The optimiser still knows what it did of the object. Inlining would make `noalias` untrue.
    if tags::is_allocated(scope, body, call)
        && let Some(call) = body.call(context, call)
    {
        let declared = call.target().map(|it| context.global(it).attributes.result);
        let given = call.details().attributes.result;
        details.call.attributes.result = match context.attributes(given) {
            [] => declared.unwrap_or(given),
            _ => given,
        };
    }
    let guard = builder.address_of(declare_unmovable(scope, NEW, &[ty], signature));
    let tag = builder.int(Type::I64, tag);
    let operands = [guard, call.into(), tag];
    builder
        .inst(
            Opcode::Call,
            ty,
            context.intern_details(&details),
            &operands,
        )
        .into()
}

fn guard_bits(scope: &Scope, body: &mut Body, inst: Inst) {
    let (context, ty, input) = (scope.context, body.type_of(inst), body.input(inst));
    let signature = context.function_type(ty, &[body.type_of(input)]);
    let guard = declare_unmovable(scope, BITS, &[ty, body.type_of(input)], signature);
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
        guard.attributes.function = touching(context, "memory(argmem: readwrite)");
        guard
    });
    body.operands_mut(inst)[0] = body.import(context, context.address_of(guard));
}

pub(super) fn remove(context: &Context, module: ModuleId, shared: &Shared, body: &mut Body) {
    for inst in Vec::from_iter(body.all_insts()) {
        unguard(context, module, shared, body, inst);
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
    } else if name.starts_with(BITS.as_bytes())
        && let &[input] = call.arguments()
    {
        let ty = body.type_of(inst);
        let opcode = match [body.type_of(input), ty].map(|it| context.address_space(it)) {
            [Some(_), Some(_)] => Opcode::AddrSpaceCast,
            [None, _] => Opcode::IntToPtr,
            [_, None] => Opcode::PtrToInt,
        };
        body.redefine(inst, opcode, ty, DetailsId::default(), &[input]);
        body.inherit_position(inst, inst, Symbol::DEBUG);
    } else if name.starts_with(NEW.as_bytes())
        && let &[object, tag] = call.arguments()
        && let Some(tag) = body.int(context, tag)
    {
        let mut builder = Builder::before(context, body, inst);
        let tagged = tags::tag_early(shared, &mut builder, object, tag);
        let operands = [tagged, builder.int(Type::I64, tag.wrapping_neg())];
        let (ty, bytes) = (
            body.type_of(inst),
            context.intern_details(&Details::of_type(Type::I8)),
        );
        body.redefine(inst, Opcode::GetElementPtr, ty, bytes, &operands);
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
