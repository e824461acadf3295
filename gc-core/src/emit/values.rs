//! Conversions and uses of single values.

use crate::analysis::Architecture;
use crate::ir::{Builder, ConstantKind, DetailsId, Opcode, Type, TypeKind, Value};
use crate::strategy::Scope;

/// The same address as a pointer, or a vector of pointers, of type `to`.
pub fn convert(scope: &Scope, builder: &mut Builder, mut pointer: Value, to: Type) -> Value {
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
        // `llc` cannot compile an `addrspacecast` for wasm32.
        pointer = if scope.target.architecture == Architecture::Wasm32 {
            let number = builder.cast(Opcode::PtrToInt, pointer, scope.address_type(from));
            builder.cast(Opcode::IntToPtr, number, ty)
        } else {
            builder.cast(Opcode::AddrSpaceCast, pointer, ty)
        };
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

/// Calls inline assembly. `text` is what follows `asm` in the IR.
pub fn call_assembly(builder: &mut Builder, text: &str, result: Type, operand: Value) -> Value {
    let context = builder.context();
    let code = ConstantKind::InlineAsm(text.as_bytes().into());
    let code = builder.constant(context.intern_constant(Type::PTR, code, &[]));
    let ty = context.function_type(result, &[builder.body().type_of(operand)]);
    builder.call_indirect(ty, code, &[operand])
}

/// The same value, through assembly that emits nothing and that no optimiser sees through.
pub fn opaque_copy(builder: &mut Builder, value: Value) -> Value {
    let ty = builder.body().type_of(value);
    call_assembly(builder, r#""", "=r,0""#, ty, value)
}

/// Uses a pointer in a way that costs no instruction and that no optimiser removes.
pub fn keep_alive(builder: &mut Builder, pointer: Value) {
    let lanes = builder
        .context()
        .lane_count(builder.body().type_of(pointer));
    for lane in 0..lanes.unwrap_or(1) {
        let scalar = lanes.map_or(pointer, |_| builder.extract_lane(pointer, lane));
        call_assembly(builder, r#"sideeffect "", "r""#, Type::VOID, scalar);
    }
}
