//! What every call must satisfy.

use tenure_core::Context;
use tenure_core::ir::{
    Attribute, AttributeSet, Call, Inst, Opcode, Signature, TailKind, Type, TypeKind, Value,
};

use super::{Ruling, Verdict, gc_intrinsics, is_sized, require, require_type};
use crate::codes::INVALID_CALL;
use crate::function::Function;

pub(super) fn check(function: &Function, call: &Call) -> Ruling {
    check_any(function, call).map_err(|text| (INVALID_CALL, text))?;
    gc_intrinsics::check(function, call)
}

fn check_any(function: &Function, call: &Call) -> Verdict {
    let (context, body, inst) = (function.context, function.body, call.inst());
    let callee = context.type_kind(body.type_of(call.callee()));
    require(
        matches!(callee, TypeKind::Pointer(_)),
        "the callee is not a pointer",
    )?;
    let signature = context.signature(call.function_type());
    let signature = signature.ok_or("this call has no function type")?;
    let arguments = call.arguments();
    check_arguments(function, signature, arguments)?;
    require_type(context, "the result", body.type_of(inst), signature.result)?;
    let has_targets = body.opcode(inst) != Opcode::Invoke || call.invoke_targets().is_some();
    require(
        has_targets,
        "an `invoke` needs a normal and an unwind block",
    )?;
    for (&argument, &set) in arguments.iter().zip(&call.details().attributes.params) {
        check_attributes(context, body.type_of(argument), set)?;
    }
    if !call.details().bundles.is_empty() {
        check_bundles(call)?;
    }
    if call.details().tail == Some(TailKind::MustTail) {
        let is_last = is_returned(function, inst);
        require(
            is_last,
            "a `musttail` call must be followed by a `ret` of its result",
        )?;
    }
    Ok(())
}

pub(super) fn check_arguments(
    function: &Function,
    signature: &Signature,
    arguments: &[Value],
) -> Verdict {
    let (given, wanted) = (arguments.len(), signature.params.len());
    if given < wanted || (given > wanted && !signature.variadic) {
        return Err(format!(
            "the callee has {wanted} parameters, but is given {given} arguments"
        ));
    }
    for (position, &argument) in arguments.iter().enumerate() {
        let ty = function.body.type_of(argument);
        require(
            !matches!(ty, Type::VOID | Type::LABEL),
            "an argument is not a value",
        )?;
        if let Some(&param) = signature.params.get(position).filter(|&&param| param != ty) {
            return require_type(
                function.context,
                &format!("argument {}", position + 1),
                ty,
                param,
            );
        }
    }
    Ok(())
}

/// Attributes such as `byval` describe the memory behind a pointer.
#[inline]
pub(super) fn check_attributes(context: &Context, ty: Type, set: AttributeSet) -> Verdict {
    if set.is_empty() {
        return Ok(());
    }
    for attribute in context.attributes(set) {
        if let Attribute::Typed(name, pointee) = attribute {
            let is_pointer = context.address_space(ty).is_some();
            if !is_pointer || (name != "elementtype" && !is_sized(context, *pointee)) {
                return Err(format!(
                    "`{name}` needs a pointer and a type that has a size"
                ));
            }
        }
    }
    Ok(())
}

fn check_bundles(call: &Call) -> Verdict {
    let complete = call.bundles().count() == call.details().bundles.len();
    require(complete, "a bundle lacks operands")?;
    for unique in ["deopt", "gc-live", "gc-transition", "funclet"] {
        let bundles = call.details().bundles.iter();
        if bundles
            .filter(|bundle| *bundle.tag == *unique.as_bytes())
            .count()
            > 1
        {
            return Err(format!("a call can have only one \"{unique}\" bundle"));
        }
    }
    let mut operands = call.bundles().flat_map(|(_, operands)| operands);
    let is_value = |&value| !matches!(call.body().type_of(value), Type::VOID | Type::LABEL);
    require(
        operands.all(is_value),
        "an operand of a bundle is not a value",
    )
}

/// Whether the function returns the result of `call` at once, give or take a `bitcast`.
pub(super) fn is_returned(function: &Function, call: Inst) -> bool {
    let (context, body) = (function.context, function.body);
    let mut result = Value::from(call);
    for next in std::iter::successors(body.next(call), |&inst| body.next(inst)) {
        match (body.opcode(next), body.operands(next)) {
            (Opcode::DebugRecord, _) => {}
            (Opcode::BitCast, &[cast]) if cast == result => result = next.into(),
            (Opcode::Ret, []) => return true,
            (Opcode::Ret, &[value]) => {
                let constant = body.constant(value);
                return value == result || constant.is_some_and(|held| context.is_undefined(held));
            }
            _ => break,
        }
    }
    false
}
