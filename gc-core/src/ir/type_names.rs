//! Types as messages show them.

use std::fmt;

use super::{Type, TypeKind};
use crate::Context;
use crate::diagnostic::excerpt;

impl Context {
    /// The type as a message shows it: LLVM's spelling, with long or deep parts left out.
    #[doc(hidden)]
    pub fn describe_type(&self, ty: Type) -> impl fmt::Display {
        self.describe_to_depth(ty, 3)
    }

    fn describe_to_depth(&self, ty: Type, depth: u32) -> String {
        const MEMBERS_SHOWN: usize = 6;
        let inner = |ty: &Type| match depth.checked_sub(1) {
            Some(depth) => self.describe_to_depth(*ty, depth),
            None => "...".to_owned(),
        };
        let list = |types: &[Type], more: bool| {
            let mut shown: Vec<_> = types.iter().take(MEMBERS_SHOWN).map(inner).collect();
            shown.extend((more || types.len() > MEMBERS_SHOWN).then(|| "...".to_owned()));
            shown.join(", ")
        };
        match self.type_kind(ty) {
            TypeKind::Void => "void".into(),
            TypeKind::Label => "label".into(),
            TypeKind::Metadata => "metadata".into(),
            TypeKind::Token => "token".into(),
            TypeKind::Int(bits) => format!("i{bits}"),
            TypeKind::Float(kind) => kind.keyword().into(),
            TypeKind::Pointer(0) => "ptr".into(),
            TypeKind::Pointer(space) => format!("ptr addrspace({space})"),
            TypeKind::Vector {
                len,
                scalable,
                element,
            } => {
                let scale = if *scalable { "vscale x " } else { "" };
                format!("<{scale}{len} x {}>", inner(element))
            }
            TypeKind::Array { len, element } => format!("[{len} x {}]", inner(element)),
            TypeKind::Struct {
                fields,
                packed: false,
            } => format!("{{ {} }}", list(fields, false)),
            TypeKind::Struct {
                fields,
                packed: true,
            } => format!("<{{ {} }}>", list(fields, false)),
            TypeKind::Named { name, .. } => format!("%{}", excerpt(name)),
            TypeKind::Function(f) => {
                format!("{} ({})", inner(&f.result), list(&f.params, f.variadic))
            }
            TypeKind::Target { name, .. } => {
                format!("target(\"{}\")", excerpt(name))
            }
            TypeKind::Keyword(word) => word.to_string(),
        }
    }
}
