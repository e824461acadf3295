//! Types, and the names of structs.

use std::io::Write;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::Context;
use tenure_core::ir::{Type, TypeKind};

use super::texts::{Span, Texts};
use crate::spelling::{quote, write_name};

/// The text of each named struct and each short type.
#[derive(Default)]
pub(super) struct TypeTexts {
    texts: Texts,
    /// By the index of a type; empty for the others.
    spans: Vec<Span>,
}

impl TypeTexts {
    /// `types` has each type after those inside it.
    pub(super) fn new(context: &Context, structs: &[Type], types: &[Type]) -> Self {
        const LONGEST: usize = 256;
        let len = types.iter().map(|ty| ty.index() + 1).max();
        let mut this = Self::default();
        this.spans.resize(len.unwrap_or(0), Span::default());
        this.name_structs(context, structs);
        let mut text = Vec::new();
        for &ty in types {
            text.clear();
            this.write(context, &mut text, ty);
            if text.len() <= LONGEST {
                this.keep(ty, &text);
            }
        }
        this.texts.pad();
        this
    }

    fn keep(&mut self, ty: Type, text: &[u8]) {
        self.spans[ty.index()] = self.texts.add(|bytes| bytes.extend(text));
    }

    /// Of the structs that share a name, the first keeps it and the others get a suffix.
    fn name_structs(&mut self, context: &Context, structs: &[Type]) {
        let name_of = |ty: Type| match context.type_kind(ty) {
            TypeKind::Named { name, numbered, .. } if !numbered && !name.is_empty() => {
                Some(&**name)
            }
            _ => None,
        };
        let taken: FxHashSet<_> = structs.iter().filter_map(|&ty| name_of(ty)).collect();
        let mut next_suffixes = FxHashMap::<&[u8], usize>::default();
        let mut numbers = 0..;
        for &ty in structs {
            let mut text = b"%".to_vec();
            match name_of(ty) {
                None => text.extend(numbers.next().unwrap_or(0).to_string().bytes()),
                Some(name) => match next_suffixes.get_mut(name) {
                    None => {
                        next_suffixes.insert(name, 0);
                        write_name(&mut text, name);
                    }
                    Some(suffix) => loop {
                        let renamed = [name, format!(".{suffix}").as_bytes()].concat();
                        *suffix += 1;
                        if !taken.contains(&*renamed) {
                            break write_name(&mut text, &renamed);
                        }
                    },
                },
            }
            self.keep(ty, &text);
        }
    }

    /// Appends the text of a type if that is short, and returns whether it is.
    #[inline(always)]
    pub(super) fn write_short(&self, out: &mut Vec<u8>, ty: Type) -> bool {
        let span = self.spans.get(ty.index()).filter(|it| it.is_short());
        span.inspect(|&&it| self.texts.copy(it, out)).is_some()
    }

    #[inline]
    pub(super) fn write(&self, context: &Context, out: &mut Vec<u8>, ty: Type) {
        match self.spans.get(ty.index()) {
            Some(&span) if !span.is_empty() => self.texts.copy(span, out),
            _ => self.spell_out(context, out, ty),
        }
    }

    fn write_list(&self, context: &Context, out: &mut Vec<u8>, types: &[Type]) {
        for (position, &ty) in types.iter().enumerate() {
            if position > 0 {
                out.extend(b", ");
            }
            self.write(context, out, ty);
        }
    }

    #[cold]
    fn spell_out(&self, context: &Context, out: &mut Vec<u8>, ty: Type) {
        match context.type_kind(ty) {
            TypeKind::Vector {
                len,
                scalable,
                element,
            } => {
                let scale = if *scalable { "vscale x " } else { "" };
                out.extend(format!("<{scale}{len} x ").bytes());
                self.write(context, out, *element);
                out.push(b'>');
            }
            TypeKind::Array { len, element } => {
                out.extend(format!("[{len} x ").bytes());
                self.write(context, out, *element);
                out.push(b']');
            }
            TypeKind::Struct { fields, packed } => {
                let (open, close) = struct_brackets(*packed, fields.is_empty());
                out.extend(open.bytes());
                self.write_list(context, out, fields);
                out.extend(close.bytes());
            }
            TypeKind::Function(signature) => {
                self.write(context, out, signature.result);
                out.extend(b" (");
                self.write_list(context, out, &signature.params);
                out.extend(close_params(signature.variadic, signature.params.len()).bytes());
            }
            TypeKind::Target {
                name,
                types,
                numbers,
            } => {
                out.extend(b"target(");
                quote(out, name);
                if !types.is_empty() {
                    out.extend(b", ");
                }
                self.write_list(context, out, types);
                numbers
                    .iter()
                    .for_each(|number| out.extend(format!(", {number}").bytes()));
                out.push(b')');
            }
            // A message shows a type without parts in full.
            _ => _ = write!(out, "{}", context.describe_type(ty)),
        }
    }
}

/// What stands around the members of a struct type or constant.
pub(super) fn struct_brackets(packed: bool, is_empty: bool) -> (&'static str, &'static str) {
    match (packed, is_empty) {
        (false, false) => ("{ ", " }"),
        (false, true) => ("{", "}"),
        (true, false) => ("<{ ", " }>"),
        (true, true) => ("<{", "}>"),
    }
}

/// What ends a list of `count` parameters or arguments.
pub(super) fn close_params(has_ellipsis: bool, count: usize) -> &'static str {
    match (has_ellipsis, count) {
        (false, _) => ")",
        (true, 0) => "...)",
        (true, _) => ", ...)",
    }
}
