//! Expands the intrinsics that `llc` cannot compile.

mod own;

use tenure_core::diagnostic::Diagnostic;
use tenure_core::emit::{cannot_lower, convert, resize};
use tenure_core::ir::{AttributeList, Body, Inst, Intrinsic, LocalName, Opcode, Type, Value};

pub(in crate::lower) use self::own::{expand_own, uninvoke_own};
use crate::lower::analysis::provenance::{Provenance, distance, known_base};
use crate::lower::analysis::ssa::Forwarding;
use crate::lower::prepare::moves_only_data;
use crate::lower::scope::Scope;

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

/// Expands those of LLVM's intrinsics that need a base or a call. Returns whether there were any.
pub(in crate::lower) fn expand_early(
    scope: &Scope,
    body: &mut Body,
    provenance: &mut Provenance,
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
        match body.intrinsic(scope.context, inst) {
            Some(Intrinsic::Deoptimize) => deoptimize(scope, body, inst),
            Some(Intrinsic::AtomicMemcpy) => {
                copy_elements(scope, body, provenance, inst, "memcpy")?
            }
            Some(Intrinsic::AtomicMemmove) => {
                copy_elements(scope, body, provenance, inst, "memmove")?
            }
            query => {
                let pointer = body.argument(inst, 0);
                let [base, offset] = base_and_offset(scope, body, provenance, pointer, inst)?;
                let answer = match query {
                    Some(Intrinsic::PointerBase) => base,
                    _ => resize(
                        &mut scope.before(body, inst),
                        Opcode::SExt,
                        offset,
                        Type::I64,
                    ),
                };
                forwarding.set(inst, answer);
                body.remove(inst);
            }
        }
    }
    forwarding.apply(body);
    Ok(!calls.is_empty())
}

/// The runtime may collect during an element-atomic copy, so it gets each side as a base and an offset.
fn copy_elements(
    scope: &Scope,
    body: &mut Body,
    provenance: &mut Provenance,
    inst: Inst,
    kind: &str,
) -> Result<(), Diagnostic> {
    let &[_, to, from, size, element, ..] = body.operands(inst) else {
        return Err(cannot_lower(
            body,
            inst,
            "this intrinsic has the wrong number of arguments",
        ));
    };
    if scope.watched.any()
        && scope.is_reference(body.type_of(to))
        && !moves_only_data(scope, body, inst, size)
    {
        let message = "a collection during this copy would undo its barrier";
        let help = "mark the call \"gc-leaf-function\", or copy the references one by one";
        return Err(cannot_lower(body, inst, message).help(help));
    }
    let to = base_and_offset(scope, body, provenance, to, inst)?;
    let from = base_and_offset(scope, body, provenance, from, inst)?;
    let Some(element @ (1 | 2 | 4 | 8 | 16)) = body.int(scope.context, element) else {
        let message = "an element-atomic copy needs elements of 1, 2, 4, 8 or 16 bytes";
        return Err(cannot_lower(body, inst, message));
    };
    let name = format!("__llvm_{kind}_element_unordered_atomic_safepoint_{element}");
    call_runtime(
        scope,
        body,
        inst,
        &name,
        &[to[0], to[1], from[0], from[1], size],
    );
    Ok(())
}

fn base_and_offset(
    scope: &Scope,
    body: &mut Body,
    provenance: &mut Provenance,
    pointer: Value,
    user: Inst,
) -> Result<[Value; 2], Diagnostic> {
    let ty = body.type_of(pointer);
    let base = match provenance.is_address(scope, body, pointer) {
        true => known_base(scope, body, provenance, pointer)?,
        false => pointer,
    };
    let mut builder = scope.before(body, user);
    Ok(match base == pointer {
        true => [base, builder.zero(scope.address_type(ty))],
        false => [
            convert(scope, &mut builder, base, ty),
            distance(scope, &mut builder, base, pointer),
        ],
    })
}

/// The runtime never returns to the frame, so the `ret` that follows is not reached.
fn deoptimize(scope: &Scope, body: &mut Body, call: Inst) {
    let arguments = body
        .call(scope.context, call)
        .map(|it| it.arguments().to_vec());
    call_runtime(
        scope,
        body,
        call,
        "__llvm_deoptimize",
        &arguments.unwrap_or_default(),
    );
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
