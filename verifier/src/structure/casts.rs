//! Which conversions each cast can make.

use tenure_core::Context;
use tenure_core::ir::{Opcode, Type, TypeKind};

use super::sorts::shape;

pub(super) fn is_valid(context: &Context, opcode: Opcode, from: Type, to: Type) -> bool {
    use TypeKind::{Float, Int, Pointer};
    if opcode == Opcode::BitCast {
        return is_valid_bitcast(context, from, to);
    }
    let scalar = |ty| context.type_kind(context.scalar_type(ty));
    let converts = match (opcode, scalar(from), scalar(to)) {
        (Opcode::Trunc, Int(from), Int(to)) => from > to,
        (Opcode::ZExt | Opcode::SExt, Int(from), Int(to)) => from < to,
        (Opcode::FpTrunc, Float(from), Float(to)) => from.bits() > to.bits(),
        (Opcode::FpExt, Float(from), Float(to)) => from.bits() < to.bits(),
        (Opcode::AddrSpaceCast, Pointer(from), Pointer(to)) => from != to,
        (Opcode::FpToUi | Opcode::FpToSi, Float(_), Int(_))
        | (Opcode::UiToFp | Opcode::SiToFp, Int(_), Float(_))
        | (Opcode::PtrToInt | Opcode::PtrToAddr, Pointer(_), Int(_))
        | (Opcode::IntToPtr, Int(_), Pointer(_)) => true,
        _ => false,
    };
    converts && shape(context, from) == shape(context, to)
}

fn is_valid_bitcast(context: &Context, from: Type, to: Type) -> bool {
    let lanes = |ty| shape(context, ty).unwrap_or((1, false));
    let bits = |ty| {
        let bits = match context.type_kind(context.scalar_type(ty)) {
            TypeKind::Int(bits) => *bits,
            TypeKind::Float(kind) => kind.bits(),
            _ => return None,
        };
        let (len, scalable) = lanes(ty);
        Some((u64::from(bits) * u64::from(len), scalable))
    };
    // The width of a type such as `x86_amx` is the target's business.
    let is_opaque = |ty| {
        matches!(
            context.type_kind(ty),
            TypeKind::Keyword(_) | TypeKind::Target { .. }
        )
    };
    match (context.address_space(from), context.address_space(to)) {
        (None, None) if is_opaque(from) || is_opaque(to) => true,
        (None, None) => bits(from).is_some() && bits(from) == bits(to),
        (source, target) => source == target && lanes(from) == lanes(to),
    }
}
