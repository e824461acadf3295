//! Whether the constraints of inline assembly fit its call.

use tenure_core::ir::{Call, Opcode, Signature, Type, TypeKind, attr};

use super::verdict::{Verdict, require};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Role {
    Output,
    Input,
    Clobber,
}

/// `text` is all that follows the word `asm`.
pub(super) fn check(call: &Call, signature: &Signature, text: &[u8]) -> Verdict {
    let (context, text) = (call.context(), String::from_utf8_lossy(text));
    let [flags, _, _, constraints, _] = text.split('"').collect::<Vec<_>>()[..] else {
        return Err("inline assembly is a template and its constraints, both in quotes".into());
    };
    let mut known = ["sideeffect", "alignstack", "inteldialect", "unwind"].into_iter();
    require(
        flags
            .split_whitespace()
            .all(|flag| known.any(|it| it == flag)),
        "inline assembly can be `sideeffect alignstack inteldialect unwind`, in that order",
    )?;
    require(!signature.variadic, "inline assembly cannot be variadic")?;

    let (mut outputs, mut results, mut labels, mut latest) = (0, 0, 0, Role::Output);
    let mut are_indirect = Vec::new();
    for constraint in constraints.split(',').filter(|_| !constraints.is_empty()) {
        let (role, codes) = match constraint.split_at_checked(1) {
            Some(("=", codes)) => (Role::Output, codes),
            Some(("~", codes)) if codes.starts_with('{') => (Role::Clobber, codes),
            Some(("~", _)) => (Role::Clobber, ""),
            Some(("!", codes)) => (Role::Input, codes),
            _ => (Role::Input, constraint),
        };
        let is_indirect = codes.starts_with('*');
        let codes = codes.trim_start_matches(['*', '&', '%']);
        let is_closed = codes.rfind('{') <= codes.rfind('}');
        let is_tied_well = codes
            .parse()
            .ok()
            .is_none_or(|to: usize| role == Role::Input && to < outputs);
        require(
            !codes.is_empty() && is_closed && is_tied_well,
            "a constraint is malformed",
        )?;
        require(
            role >= latest,
            "constraints go in the order outputs, inputs, clobbers",
        )?;
        latest = role;
        outputs += usize::from(role == Role::Output);
        match role {
            _ if constraint.starts_with('!') => labels += 1,
            Role::Output if !is_indirect => results += 1,
            Role::Output | Role::Input => are_indirect.push(is_indirect),
            Role::Clobber => {}
        }
    }

    let returns_outputs = match context.type_shape(signature.result) {
        TypeKind::Struct { fields, .. } => results > 1 && fields.len() == results,
        _ => results == usize::from(signature.result != Type::VOID),
    };
    require(
        returns_outputs,
        "the result does not fit the output constraints",
    )?;
    require(
        are_indirect.len() == signature.params.len(),
        "each input constraint needs one argument",
    )?;
    for (position, is_indirect) in are_indirect.into_iter().enumerate() {
        let set = call.details().attributes.param(position);
        require(
            is_indirect == context.has_attribute(set, attr::ELEMENTTYPE),
            "an argument has `elementtype` exactly if its constraint has `*`",
        )?;
    }
    let (body, inst) = (call.body(), call.inst());
    let targets = match body.opcode(inst) {
        Opcode::CallBr => body
            .operands(inst)
            .iter()
            .filter_map(|it| it.as_block())
            .count(),
        _ => 1,
    };
    require(
        labels + 1 == targets,
        "each `!` constraint needs one indirect target of a `callbr`",
    )
}
