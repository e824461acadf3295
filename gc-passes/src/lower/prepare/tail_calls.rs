//! Keeps the tail calls that a convention guarantees, and drops the markers that a frame makes untrue.
//!
//! Under `tailcc`, `tail` is a promise of bounded stack, which a statepoint or a frame would break.
//! Such calls are `musttail` while a function is lowered, and stay so where `llc` gets that right.

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::Context;
use tenure_core::analysis::Architecture;
use tenure_core::analysis::known_shapes::{Caller, ResultPlace};
use tenure_core::ir::{
    AttributeSet, Block, Body, Call, Inst, Intrinsic, Opcode, TailKind, Type, TypeKind, Value, attr,
};

use crate::lower::scope::Scope;

/// Attributes with which a tail call is not guaranteed.
const IN_CALLER_FRAME: &[&str] = &[
    attr::BYREF,
    attr::INALLOCA,
    attr::PREALLOCATED,
    attr::SWIFTERROR,
];

/// Attributes with which it is, but `musttail` is invalid or not known to be right.
const UNLIKE_A_WORD: &[&str] = &[attr::BYVAL, attr::INREG, attr::SRET];

fn set_marker(scope: &Scope, body: &mut Body, call: Inst, marker: Option<TailKind>) {
    let details = scope
        .context
        .edit_details(body.details(call), |it| it.call.tail = marker);
    body.set_details(call, details);
}

fn has_any(context: &Context, sets: &[AttributeSet], names: &[&str]) -> bool {
    let has = |&set: &AttributeSet| names.iter().any(|name| context.has_attribute(set, name));
    sets.iter().any(has)
}

/// The function's convention, if that guarantees its tail calls.
fn guaranteeing_convention<'a>(scope: &Scope<'a>) -> Option<&'a str> {
    let (context, global) = (scope.context, scope.context.global(scope.function));
    let convention = global.as_function()?.convention.as_str();
    let disabled = || context.text_attribute(global.attributes.function, "disable-tail-calls");
    let guarantees = matches!(convention, "tailcc" | "swifttailcc")
        && disabled() != Some(b"true")
        && !context.signature(global.value_type)?.variadic
        && !has_any(context, &global.attributes.params, IN_CALLER_FRAME);
    guarantees.then_some(convention)
}

fn result_place(scope: &Scope, result: Type) -> ResultPlace {
    let attributes = scope.context.global(scope.function).attributes.function;
    let caller = Caller::new(scope.context, attributes);
    ResultPlace::of(scope.context, scope.target, caller, result)
}

/// Whether an instruction leaves no code, so that `llc` sees past it.
fn is_marker(context: &Context, body: &Body, inst: Inst) -> bool {
    body.opcode(inst) == Opcode::DebugRecord
        || body.call(context, inst).is_some_and(|call| {
            matches!(
                call.intrinsic(),
                Some(Intrinsic::Debug | Intrinsic::LifetimeEnd)
            ) || call.target_name() == Some(b"llvm.assume")
        })
}

/// The call that ends a block, if it is a guaranteed tail call provided that a return follows.
fn last_call(scope: &Scope, body: &Body, block: Block, convention: &str) -> Option<Inst> {
    let context = scope.context;
    let mut earlier = body.insts_backwards(block).skip(1);
    let call = body.call(context, earlier.find(|&it| !is_marker(context, body, it))?)?;
    let (details, signature) = (call.details(), context.signature(call.function_type())?);
    let is_guaranteed = details.tail == Some(TailKind::Tail)
        && details.convention.as_str() == convention
        && details.bundles.is_empty()
        && !signature.variadic
        && !has_any(context, &details.attributes.params, IN_CALLER_FRAME)
        && result_place(scope, signature.result) != ResultPlace::HiddenSlot;
    is_guaranteed.then_some(call.inst())
}

/// The `ret` of a block that does nothing else.
fn lone_return(context: &Context, body: &Body, block: Block) -> Option<Inst> {
    let mut code = body.insts(block);
    code.find(|&it| body.opcode(it) != Opcode::Phi && !is_marker(context, body, it))
        .filter(|&it| body.opcode(it) == Opcode::Ret)
}

/// Makes each guaranteed tail call `musttail`, with a `ret` of its own. The optimiser merges returns
/// and `llc` parts them again, so this may remove edges and leave a block unreachable.
pub(in crate::lower) fn secure_guaranteed(scope: &Scope, body: &mut Body) {
    let Some(convention) = guaranteeing_convention(scope) else {
        return;
    };
    let context = scope.context;
    // The returns that stand alone, and the values that come to them along each edge.
    let (mut shared, mut returned) = (FxHashMap::default(), FxHashSet::default());
    for block in body.blocks() {
        let Some(ret) = lone_return(context, body, block) else {
            continue;
        };
        shared.insert(block, ret);
        let phi = body.operands(ret).first();
        let phi = phi.and_then(|&it| body.defined_by(it, Opcode::Phi));
        if let Some(phi) = phi.filter(|&it| body.block_of(it) == Some(block)) {
            returned.extend(body.incoming(phi));
        }
    }
    let guaranteed = |block: Block| {
        let (call, end) = (
            last_call(scope, body, block, convention)?,
            body.last(block)?,
        );
        let ret = match (body.opcode(end), body.operands(end)) {
            (Opcode::Ret, _) => end,
            (Opcode::Br, &[next]) => *shared.get(&next.as_block()?)?,
            _ => return None,
        };
        let result = match *body.operands(ret) {
            [] => None,
            [it] if it == call.into() || returned.contains(&(call.into(), block)) => Some(call),
            _ => return None,
        };
        Some((block, call, result))
    };
    let calls: Vec<_> = body.blocks().filter_map(guaranteed).collect();
    for &(_, call, result) in &calls {
        set_marker(scope, body, call, Some(TailKind::MustTail));
        while let Some(next) = body.next(call) {
            if body.next(next).is_none() {
                let result = result.map(Value::from);
                body.redefine(
                    next,
                    Opcode::Ret,
                    Type::VOID,
                    Default::default(),
                    result.as_slice(),
                );
                break;
            }
            body.remove(next);
        }
    }
    let parted: FxHashSet<Block> = calls.iter().map(|&(block, ..)| block).collect();
    let phis: Vec<Inst> = shared.keys().flat_map(|&block| body.phis(block)).collect();
    for phi in phis {
        let kept = body
            .incoming(phi)
            .filter(|(_, from)| !parted.contains(from));
        let kept: Vec<Value> = kept
            .flat_map(|(value, from)| [value, from.into()])
            .collect();
        body.set_operands(phi, &kept);
    }
}

/// Whether a function of this type surely takes all its arguments in registers, on x86.
fn takes_only_registers(scope: &Scope, function: Type) -> bool {
    let registers = match scope.target.architecture {
        Architecture::X86_64 if scope.target.is_elf => 6,
        Architecture::X86_64 => 4,
        _ => 0,
    };
    let is_word = |&ty: &Type| match *scope.context.type_shape(ty) {
        TypeKind::Int(bits) => bits <= 64,
        TypeKind::Float(kind) => kind.bits() <= 64,
        TypeKind::Pointer(_) => true,
        _ => false,
    };
    let signature = scope.context.signature(function);
    signature.is_some_and(|it| it.params.len() <= registers && it.params.iter().all(is_word))
}

fn is_right_as_musttail(scope: &Scope, call: &Call) -> bool {
    let (context, global) = (scope.context, scope.context.global(scope.function));
    let result = call.body().type_of(call.inst());
    // On x86, `llc` 22 neither stores nor pops the stack arguments of a `musttail` call.
    let keeps_arguments = match scope.target.architecture {
        Architecture::X86 | Architecture::X86_64 => [global.value_type, call.function_type()]
            .into_iter()
            .all(|function| takes_only_registers(scope, function)),
        _ => true,
    };
    keeps_arguments
        && context.signature(global.value_type).map(|it| it.result) == Some(result)
        && result_place(scope, result) == ResultPlace::Registers
        && !has_any(context, &global.attributes.params, UNLIKE_A_WORD)
        && !has_any(context, &call.details().attributes.params, UNLIKE_A_WORD)
}

/// Gives `tail`, which the convention makes as binding, to the calls that `musttail` may break.
pub(in crate::lower) fn settle_guaranteed(scope: &Scope, body: &mut Body) {
    if guaranteeing_convention(scope).is_none() {
        return;
    }
    let is_doubtful = |&inst: &Inst| {
        body.call(scope.context, inst).is_some_and(|call| {
            call.details().tail == Some(TailKind::MustTail) && !is_right_as_musttail(scope, &call)
        })
    };
    for call in body.all_insts().filter(is_doubtful).collect::<Vec<_>>() {
        set_marker(scope, body, call, Some(TailKind::Tail));
    }
}

/// `tail` says that the callee does not touch the caller's frame, but a collector does.
pub(in crate::lower) fn drop_markers(scope: &Scope, body: &mut Body, safepoints: &[Inst]) {
    for &call in safepoints {
        if scope.context.details(body.details(call)).call.tail == Some(TailKind::Tail) {
            set_marker(scope, body, call, None);
        }
    }
}
