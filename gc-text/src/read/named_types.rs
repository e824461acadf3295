//! `%name = type ...`.
//!
//! A named struct is interned with its body, so it must wait for the structs inside it, in whatever
//! order the file gives them. A definition is read once to learn which those are, and again when
//! they are done. An explicit stack keeps a long chain of names off the real one.

use std::collections::hash_map::Entry;

use tenure_core::ir::{Type, TypeKind};

use super::cursor::{Cursor, Name};
use super::error::Result;
use super::limits;
use super::outline::Kind;
use super::parser::Parser;
use super::reader::Reader;
use super::scope::NamedType;

impl Parser<'_> {
    pub(super) fn named_type(&mut self) -> Result<Type> {
        let at = self.input.at;
        match self.scope.types.get(&self.input.name_after(b'%')?) {
            Some(&NamedType::Struct(ty)) => Ok(ty),
            Some(&NamedType::Alias(ty, bytes)) => {
                self.type_uses.alias_bytes += bytes;
                Ok(ty)
            }
            Some(&NamedType::Pending(index)) => {
                self.type_uses.pending.push((index, at));
                Ok(Type::I8)
            }
            Some(NamedType::Invalid) | None => Err(self.input.undefined(at)),
        }
    }

    fn type_definition(&mut self, name: &Name) -> Result<NamedType> {
        self.input.expect(b'=')?;
        self.input.expect_word("type")?;
        let at = self.input.at;
        let is_renaming = self.input.peek() == b'%';
        let body = match self.input.eat_word("opaque") {
            true => None,
            false => Some(self.ty()?),
        };
        self.input.expect_end()?;
        let is_struct = |ty| matches!(self.context.type_kind(ty), TypeKind::Struct { .. });
        if let Some(ty) = body.filter(|&ty| is_renaming || !is_struct(ty)) {
            return self.type_alias(at, ty);
        }
        if !self.type_uses.pending.is_empty() {
            return Ok(NamedType::Invalid);
        }
        let (name, numbered) = match name {
            Name::Number(number) => (number.to_string().into_bytes().into(), true),
            Name::Text(text) => (text.as_ref().into(), text.is_empty()),
        };
        let kind = TypeKind::Named {
            name,
            numbered,
            body,
        };
        self.intern_type(at, &kind).map(NamedType::Struct)
    }

    fn type_alias(&self, at: usize, ty: Type) -> Result<NamedType> {
        let bytes = match self.context.type_kind(ty) {
            TypeKind::Pointer(_) => "ptr".len(),
            _ => self.input.spelling_since(at).len() + self.type_uses.alias_bytes,
        };
        if bytes > limits::TYPE_ALIAS_BYTES {
            let most = limits::TYPE_ALIAS_BYTES;
            let message = format!("a type that is not a struct can take {most} bytes to write out");
            let help = "wrap it in braces: a struct keeps its name";
            return Err(Box::new(self.input.limit(at, message).help(help)));
        }
        Ok(NamedType::Alias(ty, bytes))
    }
}

struct Definition<'t> {
    name: Name<'t>,
    at: usize,
    /// After the name.
    input: Cursor<'t>,
    is_waiting: bool,
}

impl<'t> Reader<'_, 't> {
    pub(super) fn read_types(&mut self) {
        let mut definitions = Vec::new();
        for entity in self.outline.of_kind(Kind::Type) {
            let declared = self.declare_type(self.input.within(entity.span()), &definitions);
            definitions.extend(self.errors.keep(declared));
        }
        let mut stack: Vec<_> = (0..definitions.len()).rev().collect();
        while let Some(&index) = stack.last() {
            let name = definitions[index].name.clone();
            if let NamedType::Pending(_) = self.scope.types[&name] {
                let defined = self.try_define_type(index, &mut definitions, &mut stack);
                let Some(defined) = self
                    .errors
                    .keep(defined)
                    .unwrap_or(Some(NamedType::Invalid))
                else {
                    continue;
                };
                self.scope.types.insert(name, defined);
            }
            stack.pop();
        }
        let structs =
            definitions
                .iter()
                .filter_map(|definition| match self.scope.types[&definition.name] {
                    NamedType::Struct(ty) => Some(ty),
                    _ => None,
                });
        self.context.module_mut(self.module).types = structs.collect();
    }

    fn declare_type(
        &mut self,
        mut input: Cursor<'t>,
        earlier: &[Definition],
    ) -> Result<Definition<'t>> {
        let at = input.at;
        let name = input.name_after(b'%')?;
        match self.scope.types.entry(name.clone()) {
            Entry::Vacant(entry) => entry.insert(NamedType::Pending(earlier.len())),
            Entry::Occupied(entry) => {
                let first = match *entry.get() {
                    NamedType::Pending(index) => Some(input.location(earlier[index].at)),
                    _ => None,
                };
                return Err(input.redefined(at, first));
            }
        };
        Ok(Definition {
            name,
            at,
            input,
            is_waiting: false,
        })
    }

    /// Gives nothing if the definition must wait for others, which it then stacks.
    fn try_define_type(
        &self,
        index: usize,
        definitions: &mut [Definition<'t>],
        stack: &mut Vec<usize>,
    ) -> Result<Option<NamedType>> {
        let mut parser = self.parser(definitions[index].input);
        let defined = parser.type_definition(&definitions[index].name)?;
        let pending = parser.type_uses.pending;
        definitions[index].is_waiting = true;
        if let Some(&(_, at)) = pending.iter().find(|(on, _)| definitions[*on].is_waiting) {
            let message = format!("{} contains itself", self.input.describe_token(at));
            return Err(self.input.mismatch(at, message));
        }
        stack.extend(pending.iter().map(|&(on, _)| on));
        Ok(pending.is_empty().then_some(defined))
    }
}
