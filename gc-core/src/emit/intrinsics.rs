//! Declares overloaded intrinsics.

use std::fmt::Write;

use crate::Context;
use crate::ir::{Builder, FloatKind, GlobalId, ModuleId, Type, TypeKind, Value};
use crate::strategy::Scope;

/// Appends LLVM's suffix for a type. LLVM repairs a wrong one, so it need only be distinct.
fn mangle(context: &Context, ty: Type, name: &mut String) -> std::fmt::Result {
    match context.type_kind(ty) {
        TypeKind::Int(bits) => write!(name, "i{bits}"),
        TypeKind::Pointer(space) => write!(name, "p{space}"),
        TypeKind::Float(FloatKind::BFloat) => write!(name, "bf16"),
        TypeKind::Float(FloatKind::PpcFp128) => write!(name, "ppcf128"),
        TypeKind::Float(kind) => write!(name, "f{}", kind.bits()),
        TypeKind::Vector {
            len,
            scalable,
            element,
        } => {
            write!(name, "{}v{len}", if *scalable { "nx" } else { "" })?;
            mangle(context, *element, name)
        }
        TypeKind::Array { len, element } => {
            write!(name, "a{len}")?;
            mangle(context, *element, name)
        }
        TypeKind::Struct { fields, .. } => {
            name.push_str("sl_");
            fields
                .iter()
                .try_for_each(|&field| mangle(context, field, name))?;
            write!(name, "s")
        }
        TypeKind::Named { name: own, .. } => write!(name, "s_{}s", String::from_utf8_lossy(own)),
        _ => write!(name, "{}", context.describe_type(ty)),
    }
}

/// `stem`, with a suffix for each of `overloads`.
pub fn intrinsic_name(context: &Context, stem: &str, overloads: &[Type]) -> String {
    let mut name = stem.to_owned();
    for &overload in overloads {
        name.push('.');
        // Writing to a string cannot fail.
        let _ = mangle(context, overload, &mut name);
    }
    name
}

/// The intrinsic `llvm.STEM` of type `ty`, with a suffix for each of `overloads`.
pub fn declare_intrinsic(scope: &Scope, stem: &str, overloads: &[Type], ty: Type) -> GlobalId {
    declare_overload(scope.context, scope.module, stem, overloads, ty)
}

/// The same, where no function is being lowered.
pub fn declare_overload(
    context: &Context,
    module: ModuleId,
    stem: &str,
    overloads: &[Type],
    ty: Type,
) -> GlobalId {
    let mut name = intrinsic_name(context, &format!("llvm.{stem}"), overloads);
    loop {
        let declared = context.declare_function(module, &name, ty);
        if context.global(declared).value_type == ty {
            return declared;
        }
        name.push_str(".0");
    }
}

/// Fills `size` bytes with zeros.
pub fn zero_memory(scope: &Scope, builder: &mut Builder, address: Value, size: Value) {
    let overloads = [address, size].map(|value| builder.body().type_of(value));
    let ty = scope.context.function_type(
        Type::VOID,
        &[overloads[0], Type::I8, overloads[1], Type::I1],
    );
    let memset = declare_intrinsic(scope, "memset", &overloads, ty);
    let arguments = [
        address,
        builder.zero(Type::I8),
        size,
        builder.zero(Type::I1),
    ];
    builder.call(memset, &arguments);
}
