//! Conversions and uses of single values.

use crate::ir::{Builder, Bytes, ConstantKind, DetailsId, Opcode, Type, TypeKind, Value};

/// The same address as a pointer, or a vector of pointers, of type `to`.
pub fn convert(builder: &mut Builder, mut pointer: Value, to: Type) -> Value {
    let context = builder.context();
    let from = builder.body().type_of(pointer);
    if builder
        .body()
        .constant(pointer)
        .is_some_and(|it| context.is_zero(it))
    {
        return builder.zero(to);
    }
    if context.address_space(from) != context.address_space(to) {
        let ty = context.with_lanes_of(from, context.scalar_type(to));
        pointer = builder.cast(Opcode::AddrSpaceCast, pointer, ty);
    }
    match (context.lane_count(from), context.lane_count(to)) {
        (None, Some(_)) => {
            let (nulls, mask) = (
                builder.zero(to),
                builder.zero(context.with_lanes_of(to, Type::I32)),
            );
            let first = builder.insert_lane(nulls, pointer, 0);
            builder
                .inst(
                    Opcode::ShuffleVector,
                    to,
                    DetailsId::default(),
                    &[first, nulls, mask],
                )
                .into()
        }
        (Some(_), None) => builder.extract_lane(pointer, 0),
        _ => pointer,
    }
}

/// An integer at another width. `extend` says how it grows.
pub fn resize(builder: &mut Builder, extend: Opcode, value: Value, to: Type) -> Value {
    let context = builder.context();
    match (
        context.type_kind(builder.body().type_of(value)),
        context.type_kind(to),
    ) {
        (TypeKind::Int(from), TypeKind::Int(bits)) if from < bits => {
            builder.cast(extend, value, to)
        }
        (TypeKind::Int(from), TypeKind::Int(bits)) if from > bits => {
            builder.cast(Opcode::Trunc, value, to)
        }
        _ => value,
    }
}

/// Uses a reference in a way that costs no instruction and that no optimiser removes.
pub fn keep_alive(builder: &mut Builder, reference: Value) {
    let context = builder.context();
    let ty = builder.body().type_of(reference);
    let lanes = context.lane_count(ty);
    let nothing = ConstantKind::InlineAsm(Bytes::from(&br#"sideeffect "", "r""#[..]));
    let nothing = builder.constant(context.intern_constant(Type::PTR, nothing, &[]));
    let user = context.function_type(Type::VOID, &[context.scalar_type(ty)]);
    for lane in 0..lanes.unwrap_or(1) {
        let scalar = lanes.map_or(reference, |_| builder.extract_lane(reference, lane));
        builder.call_indirect(user, nothing, &[scalar]);
    }
}
