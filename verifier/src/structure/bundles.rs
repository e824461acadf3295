//! Operand bundles.

use tenure_core::diagnostic::excerpt;
use tenure_core::ir::{Call, Opcode, Type, Value};

use super::attributes::is_attribute;
use super::verdict::{Verdict, require};

/// A call can have at most one bundle with each of these tags.
const SINGULAR: [&[u8]; 10] = [
    b"gc-live",
    b"deopt",
    b"gc-transition",
    b"funclet",
    b"cfguardtarget",
    b"preallocated",
    b"ptrauth",
    b"kcfi",
    b"convergencectrl",
    b"clang.arc.attachedcall",
];

pub(super) fn check(call: &Call) -> Verdict {
    let body = call.body();
    let (mut seen, mut count) = ([false; SINGULAR.len()], 0);
    for (tag, operands) in call.bundles() {
        count += 1;
        let is_value = |&value| !matches!(body.type_of(value), Type::VOID | Type::LABEL);
        require(
            operands.iter().all(is_value),
            "an operand of a bundle is not a value",
        )?;
        if let Some(which) = SINGULAR.iter().position(|&singular| singular == tag)
            && std::mem::replace(&mut seen[which], true)
        {
            return Err(format!(
                "a call can have only one \"{}\" bundle",
                excerpt(tag)
            ));
        }
        if !fits(call, tag, operands) {
            return Err(format!(
                "this call cannot have such a \"{}\" bundle",
                excerpt(tag)
            ));
        }
    }
    require(
        count == call.details().bundles.len(),
        "a bundle lacks operands",
    )
}

fn fits(call: &Call, tag: &[u8], operands: &[Value]) -> bool {
    let body = call.body();
    let is_key = |&key: &Value| body.type_of(key) == Type::I32 && key.is_constant();
    if call.target_name() == Some(b"llvm.assume") {
        let tag = str::from_utf8(tag).unwrap_or_default();
        return match tag {
            "ignore" => true,
            "separate_storage" | "dereferenceable" => operands.len() == 2,
            "align" => matches!(operands.len(), 2 | 3),
            _ => is_attribute(tag) && operands.len() <= 2,
        };
    }
    match (tag, operands) {
        (b"funclet", &[pad]) => [Opcode::CatchPad, Opcode::CleanupPad]
            .iter()
            .any(|&opcode| body.defined_by(pad, opcode).is_some()),
        (b"cfguardtarget", [_]) => true,
        (b"kcfi", [key]) => is_key(key),
        (b"ptrauth", [key, discriminator]) => {
            is_key(key) && body.type_of(*discriminator) == Type::I64 && call.target().is_none()
        }
        (b"preallocated" | b"convergencectrl", &[token]) => body.type_of(token) == Type::TOKEN,
        (
            b"funclet" | b"cfguardtarget" | b"kcfi" | b"ptrauth" | b"preallocated"
            | b"convergencectrl",
            _,
        ) => false,
        _ => true,
    }
}
