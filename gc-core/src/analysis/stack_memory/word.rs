//! What a type says of one word of memory that it does not call a reference.

use crate::Context;
use crate::analysis::DataLayout;
use crate::ir::{Type, TypeKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Word {
    Data,
    /// It lies in an array of `i8`, as optimisers and some front ends type all memory.
    Bytes,
    /// It lies in an array of characters that is one member of a struct in C.
    Characters,
    /// It lies in a union of C, whose type shows only one member.
    Union,
}

impl Word {
    pub(super) fn at(
        context: &Context,
        layout: &DataLayout,
        mut ty: Type,
        mut offset: u64,
    ) -> Self {
        let word = layout.size_of(context, Type::PTR);
        let (mut in_union, mut is_member) = (false, false);
        while ty != Type::I8 {
            let size = layout.size_of(context, ty);
            offset %= size.max(1);
            if size - offset < word {
                return Self::Data;
            }
            let name = match context.type_kind(ty) {
                TypeKind::Named { name, .. } => &name[..],
                _ => &[],
            };
            in_union |= name.starts_with(b"union.");
            let inner = match context.type_shape(ty) {
                TypeKind::Array { element, .. } => Some((*element, 0)),
                TypeKind::Struct { fields, .. } => {
                    // A struct of nothing but whole words of bytes is storage for something else.
                    is_member = (name.starts_with(b"struct.") || name.starts_with(b"class."))
                        && (fields.len() > 1 || !size.is_multiple_of(word));
                    let starts = (0..).map_while(|field| layout.offset_of(context, ty, field));
                    let members = fields.iter().copied().zip(starts);
                    let member = members.take_while(|&(_, start)| start <= offset).last();
                    member.filter(|&(field, _)| field != Type::I8)
                }
                _ => None,
            };
            let Some((member, start)) = inner else {
                return if in_union { Self::Union } else { Self::Data };
            };
            (ty, offset) = (member, offset - start);
        }
        if is_member && !in_union {
            Self::Characters
        } else {
            Self::Bytes
        }
    }
}
