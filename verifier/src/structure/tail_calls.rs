//! What `musttail` asks of a call and of its caller.

use tenure_core::Context;
use tenure_core::ir::{Attribute, AttributeSet, Call, Inst, Opcode, Signature, Value};

use super::attributes::is_among;
use super::conventions;
use super::verdict::{Verdict, require};
use crate::function::Function;

pub(super) fn check(function: &Function, call: &Call, callee: &Signature) -> Verdict {
    let (context, global) = (function.context, function.context.global(function.id));
    require(
        is_returned(function, call.inst()),
        "a `musttail` call must be followed by a `ret` of its result",
    )?;
    require(
        !call.is_inline_asm(),
        "inline assembly cannot be `musttail`",
    )?;
    let Some((caller, enclosing)) = context
        .signature(global.value_type)
        .zip(global.as_function())
    else {
        return Ok(());
    };
    let convention = &call.details().convention;
    require(
        conventions::may_agree(convention, &enclosing.convention)
            && (caller.result, caller.variadic) == (callee.result, callee.variadic),
        "a `musttail` call needs the convention, the result and any `...` of its caller",
    )?;
    if call.details().guarantees_tail_calls() {
        return require(
            !callee.variadic,
            "this convention has no variadic tail calls",
        );
    }
    let passing = |position| {
        let lists = [&global.attributes, &call.details().attributes];
        lists.map(|list| way_of_passing(context, list.param(position)))
    };
    require(
        (call.intrinsic().is_some() || caller.params == callee.params)
            && (0..caller.params.len()).map(passing).all(|[one, other]| {
                one.len() == other.len() && one.iter().all(|it| other.contains(it))
            }),
        "a `musttail` call needs the parameters of its caller, passed in the same way",
    )
}

fn way_of_passing(context: &Context, set: AttributeSet) -> Vec<&Attribute> {
    const NAMES: &str =
        "sret byval byref inalloca preallocated inreg alignstack swiftself swiftasync swifterror";
    let matters = |attribute: &&Attribute| attribute.name().is_some_and(|it| is_among(it, NAMES));
    context.attributes(set).iter().filter(matters).collect()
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
