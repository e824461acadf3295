//! Keeps the tail calls that a convention guarantees, and drops the markers that a frame makes untrue.

use tenure_core::ir::{AttributeSet, Body, Inst, Opcode, TailKind, Type};

use super::scope::Scope;

/// Attributes that `musttail` cannot be combined with.
const IN_CALLER_FRAME: &[&str] = &[
    "byref",
    "byval",
    "inalloca",
    "inreg",
    "preallocated",
    "sret",
    "swifterror",
];

fn set_marker(scope: &Scope, body: &mut Body, call: Inst, marker: Option<TailKind>) {
    let details = scope
        .context
        .edit_details(body.details(call), |it| it.call.tail = marker);
    body.set_details(call, details);
}

/// Under `tailcc`, `tail` is a promise of bounded stack, which a statepoint or a frame would break.
pub(super) fn secure_guaranteed(scope: &Scope, body: &mut Body) {
    let (context, global) = (scope.context, scope.context.global(scope.function));
    let convention = global.as_function().map(|it| it.convention.as_str());
    let is_variadic = |ty| context.signature(ty).is_none_or(|it| it.variadic);
    let is_movable = |sets: &[AttributeSet]| {
        !sets.iter().any(|&set| {
            IN_CALLER_FRAME
                .iter()
                .any(|it| context.has_attribute(set, it))
        })
    };
    if !matches!(convention, Some("tailcc" | "swifttailcc"))
        || is_variadic(global.value_type)
        || !is_movable(&global.attributes.params)
    {
        return;
    }
    let guaranteed = |ret: Inst| {
        let inst = body
            .previous(ret)
            .filter(|_| body.opcode(ret) == Opcode::Ret)?;
        let call = body.call(context, inst)?;
        let details = call.details();
        let returns_it = body
            .operands(ret)
            .first()
            .map_or(body.type_of(inst) == Type::VOID, |&it| it == inst.into());
        let is_tail =
            details.tail == Some(TailKind::Tail) && Some(details.convention.as_str()) == convention;
        let is_plain = details.bundles.is_empty()
            && is_movable(&details.attributes.params)
            && !is_variadic(call.function_type());
        (returns_it && is_tail && is_plain).then_some(inst)
    };
    let calls: Vec<Inst> = body
        .blocks()
        .filter_map(|block| guaranteed(body.last(block)?))
        .collect();
    for call in calls {
        set_marker(scope, body, call, Some(TailKind::MustTail));
    }
}

/// `tail` says that the callee does not touch the caller's frame, but a collector does.
pub(super) fn drop_markers(scope: &Scope, body: &mut Body, safepoints: &[Inst]) {
    for &call in safepoints {
        if scope.context.details(body.details(call)).call.tail == Some(TailKind::Tail) {
            set_marker(scope, body, call, None);
        }
    }
}
