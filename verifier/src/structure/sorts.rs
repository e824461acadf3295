//! The sorts of type that several rules tell apart.

use tenure_core::Context;
use tenure_core::ir::{Type, TypeKind};

/// The lanes of a vector and whether they scale; `None` for any other type.
pub(super) fn shape(context: &Context, ty: Type) -> Option<(u32, bool)> {
    match *context.type_kind(ty) {
        TypeKind::Vector { len, scalable, .. } => Some((len, scalable)),
        _ => None,
    }
}

/// Whether this is a floating-point type, or is made of nothing but one such.
pub(super) fn holds_only_floats(context: &Context, ty: Type) -> bool {
    let is_float = |ty| {
        matches!(
            context.type_kind(context.scalar_type(ty)),
            TypeKind::Float(_)
        )
    };
    match context.type_kind(ty) {
        TypeKind::Array { element, .. } => holds_only_floats(context, *element),
        TypeKind::Struct { fields, .. } => fields
            .first()
            .is_some_and(|&first| is_float(first) && fields.iter().all(|&it| it == first)),
        _ => is_float(ty),
    }
}
