//! Expands tenure's own intrinsics, and those of LLVM that `llc` cannot compile.

use tenure_core::diagnostic::Diagnostic;
use tenure_core::emit::{cannot_lower, convert, keep_alive, resize};
use tenure_core::ir::{
    AttributeList, Body, Builder, ConstantKind, DetailsId, Inst, Intrinsic, LocalName, Opcode,
    Symbol, Type, Value,
};

use super::prepare::moves_only_data;
use super::provenance::{Provenance, distance, known_base};
use super::scope::Scope;
use super::ssa::Forwarding;

fn needs_expansion(scope: &Scope, body: &Body, inst: Inst) -> bool {
    match body.intrinsic(scope.context, inst) {
        Some(Intrinsic::PointerBase | Intrinsic::PointerOffset) => true,
        Some(Intrinsic::AtomicMemcpy | Intrinsic::AtomicMemmove) => scope.is_safepoint(body, inst),
        Some(Intrinsic::Deoptimize) => {
            scope.is_safepoint(body, inst) && scope.strategy.roots().uses_statepoints()
        }
        _ => false,
    }
}

/// Lowers tenure's own intrinsics.
pub(super) fn expand_own(scope: &Scope, body: &mut Body) {
    for inst in Vec::from_iter(
        body.all_insts()
            .take_while(|_| scope.shared.has_own_intrinsics),
    ) {
        let (ty, plain) = (body.type_of(inst), DetailsId::default());
        match (body.intrinsic(scope.context, inst), body.operands(inst)) {
            (Some(Intrinsic::KeepAlive), &[_, reference, ..]) => {
                keep_alive(&mut scope.before(body, inst), reference);
                body.remove(inst);
            }
            (Some(Intrinsic::Immediate), _) => super::tags::expand_immediate(scope, body, inst),
            (Some(Intrinsic::Base), &[_, bits, ..]) => {
                body.redefine(inst, Opcode::IntToPtr, ty, plain, &[bits]);
                body.inherit_position(inst, inst, Symbol::DEBUG);
                scope
                    .before(body, inst)
                    .attach(inst, scope.shared.base_mark);
            }
            (Some(Intrinsic::Address), &[_, reference, ..]) => {
                let bits = address_now(scope, &mut scope.before(body, inst), reference);
                body.redefine(inst, Opcode::Freeze, ty, plain, &[bits]);
                body.inherit_position(inst, inst, Symbol::DEBUG);
            }
            _ => {}
        }
    }
}

/// Assembly that emits nothing takes the address, so that no optimiser moves or merges it.
fn address_now(scope: &Scope, builder: &mut Builder, reference: Value) -> Value {
    let (context, pointer) = (scope.context, builder.body().type_of(reference));
    let identity = ConstantKind::InlineAsm(br#"sideeffect "", "=r,0""#[..].into());
    let identity = builder.constant(context.intern_constant(Type::PTR, identity, &[]));
    let ty = context.function_type(scope.address_type(pointer), &[pointer]);
    let bits = builder.call_indirect(ty, identity, &[reference]);
    resize(builder, Opcode::ZExt, bits, Type::I64)
}

/// Expands those of LLVM's intrinsics that need a base or a call. Returns whether there were any.
pub(super) fn expand_early(
    scope: &Scope,
    body: &mut Body,
    bases: &mut Provenance,
) -> Result<bool, Diagnostic> {
    if !scope.shared.has_expandable_intrinsics {
        return Ok(false);
    }
    let calls = Vec::from_iter(
        body.all_insts()
            .filter(|&it| needs_expansion(scope, body, it)),
    );
    let mut forwarding = Forwarding::default();
    for &inst in &calls {
        let Some(call) = body.call(scope.context, inst) else {
            continue;
        };
        let (intrinsic, arguments) = (call.intrinsic(), call.arguments().to_vec());
        match (intrinsic, &arguments[..]) {
            (Some(Intrinsic::Deoptimize), _) => deoptimize(scope, body, inst, &arguments),
            (Some(Intrinsic::PointerBase | Intrinsic::PointerOffset), &[pointer]) => {
                let [base, offset] = base_and_offset(scope, body, bases, pointer, inst)?;
                let offset = resize(
                    &mut scope.before(body, inst),
                    Opcode::SExt,
                    offset,
                    Type::I64,
                );
                forwarding.set(
                    inst,
                    if intrinsic == Some(Intrinsic::PointerBase) {
                        base
                    } else {
                        offset
                    },
                );
                body.remove(inst);
            }
            (_, &[to, ..])
                if scope.watched.any()
                    && scope.is_reference(body.type_of(to))
                    && !moves_only_data(scope, body, inst, arguments[2]) =>
            {
                let message = "a collection during this copy would undo its barrier";
                let help = "mark the call \"gc-leaf-function\", or copy the references one by one";
                return Err(cannot_lower(body, inst, message).help(help));
            }
            (_, &[to, from, size, element]) => {
                let to = base_and_offset(scope, body, bases, to, inst)?;
                let from = base_and_offset(scope, body, bases, from, inst)?;
                let element = body
                    .int(scope.context, element)
                    .filter(|size| [1, 2, 4, 8, 16].contains(size));
                let element = element.ok_or_else(|| {
                    cannot_lower(
                        body,
                        inst,
                        "an element-atomic copy needs elements of 1, 2, 4, 8 or 16 bytes",
                    )
                })?;
                let kind = if intrinsic == Some(Intrinsic::AtomicMemcpy) {
                    "memcpy"
                } else {
                    "memmove"
                };
                let name = format!("__llvm_{kind}_element_unordered_atomic_safepoint_{element}");
                call_runtime(
                    scope,
                    body,
                    inst,
                    &name,
                    &[to[0], to[1], from[0], from[1], size],
                );
            }
            _ => {
                return Err(cannot_lower(
                    body,
                    inst,
                    "this intrinsic has the wrong number of arguments",
                ));
            }
        }
    }
    forwarding.apply(body);
    Ok(!calls.is_empty())
}

fn base_and_offset(
    scope: &Scope,
    body: &mut Body,
    bases: &mut Provenance,
    pointer: Value,
    user: Inst,
) -> Result<[Value; 2], Diagnostic> {
    let ty = body.type_of(pointer);
    let base = match scope.is_reference(ty) || bases.class(body, pointer).is_address() {
        true => known_base(scope, body, bases, pointer)?,
        false => pointer,
    };
    let mut builder = scope.before(body, user);
    Ok(match base == pointer {
        true => [base, builder.zero(scope.address_type(ty))],
        false => [
            convert(&mut builder, base, ty),
            distance(scope, &mut builder, base, pointer),
        ],
    })
}

/// The runtime never returns to the frame, so the `ret` that follows is not reached.
fn deoptimize(scope: &Scope, body: &mut Body, call: Inst, arguments: &[Value]) {
    call_runtime(scope, body, call, "__llvm_deoptimize", arguments);
    if let Some(ret) = body.block_of(call).and_then(|block| body.last(block)) {
        scope.before(body, ret).unreachable();
        body.remove(ret);
    }
}

/// Turns the call of an intrinsic into one of a `void` function, with the same bundles.
fn call_runtime(scope: &Scope, body: &mut Body, inst: Inst, name: &str, arguments: &[Value]) {
    let context = scope.context;
    let params: Vec<Type> = arguments.iter().map(|&it| body.type_of(it)).collect();
    let ty = context.function_type(Type::VOID, &params);
    // Calls differ in their arguments, and the declaration must not depend on which came first.
    let callee = scope.declare(name, context.function_type(Type::VOID, &[]));
    let callee = body.import(context, context.address_of(callee));
    let old_arguments = body
        .call(context, inst)
        .map_or(0, |call| call.arguments().len());
    let operands = [
        &[callee],
        arguments,
        &body.operands(inst)[1 + old_arguments..],
    ]
    .concat();
    let details = context.edit_details(body.details(inst), |details| {
        details.ty = Some(ty);
        let function = details.call.attributes.function;
        details.call.attributes = AttributeList {
            function,
            ..AttributeList::default()
        };
    });
    body.redefine(inst, body.opcode(inst), Type::VOID, details, &operands);
    body.set_name(inst, LocalName::Unnamed);
}
