//! The reader.
//!
//! A file is first split into its top-level entities. Then come the names that any entity may use:
//! types, attribute groups, metadata numbers and the headers of globals. All that remains, which is
//! nearly all of a large file, depends only on those, and is read in parallel.

mod attributes;
mod body;
mod calls;
mod constants;
mod contents;
mod control;
mod cursor;
mod debug_info;
mod directives;
mod error;
mod expressions;
mod globals;
mod instructions;
mod intrinsic_names;
mod limits;
mod locals;
mod messages;
mod metadata;
mod named_types;
mod outline;
mod parser;
mod reader;
mod resolve;
mod scope;
mod types;
mod verbatim;

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use tenure_core::Context;
use tenure_core::diagnostic::{Diagnostic, SourceId};
use tenure_core::ir::{Constant, Global, ModuleId, Type};

use crate::spelling::default_address_space;
use cursor::{Cursor, Name};
use error::{FirstError, Result, UNDEFINED_NAME};
use globals::Resume;
use outline::{Entity, Kind, Outline};
use parser::Parser;
use reader::{Declared, Reader};
use scope::Scope;

/// Reads a file of LLVM assembly as a new module. Locations in the IR will name `source`.
///
/// This checks the syntax, that names are defined once, and that each use has the type of its
/// definition. The other rules of well-formed IR are the verifier's.
///
/// # Errors
/// The first error in the file, with the code `syntax`, `limit-exceeded`, `undefined-name`,
/// `redefinition` or `type-mismatch`. No module is then left in the context.
pub fn parse(
    context: &mut Context,
    source: SourceId,
    text: &[u8],
) -> std::result::Result<ModuleId, Diagnostic> {
    read(context, source, text, false)
}

/// Like [`parse`], but the kinds and fields of debug info, and the kinds of comdats, must be those of
/// LLVM 15 to 22. The IR keeps no place for a node, so only the reader can say where one is wrong.
///
/// # Errors
/// Those of [`parse`], and `unknown-keyword`.
pub fn parse_strictly(
    context: &mut Context,
    source: SourceId,
    text: &[u8],
) -> std::result::Result<ModuleId, Diagnostic> {
    read(context, source, text, true)
}

fn read(
    context: &mut Context,
    source: SourceId,
    text: &[u8],
    is_strict: bool,
) -> std::result::Result<ModuleId, Diagnostic> {
    let input = open(source, text).map_err(|error| *error)?;
    let outline = Outline::new(input);
    let module = context.add_module();
    let mut reader = Reader {
        context,
        module,
        input,
        outline: &outline,
        scope: Scope {
            is_strict,
            ..Scope::default()
        },
        errors: FirstError::default(),
    };
    reader.read().map(|()| module).map_err(|error| {
        context.remove_module(module);
        match outline.unclosed {
            // The name may well be defined, in the part of the file that the bracket hides.
            Some(at) if error.code == UNDEFINED_NAME => {
                let bracket = char::from(text[at]);
                *input.syntax(at, format!("this `{bracket}` is never closed"))
            }
            _ => *error,
        }
    })
}

/// A cursor on the first token, if this can be a file of assembly at all.
fn open(source: SourceId, text: &[u8]) -> Result<Cursor<'_>> {
    let input = Cursor::new(source, text);
    match text {
        _ if text.len() > limits::FILE_BYTES => {
            Err(input.limit(0, "a file must be smaller than 2 GiB"))
        }
        [0xFF, 0xFE, ..]
        | [0xFE, 0xFF, ..]
        | [1..=127, 0, 1..=127, 0, ..]
        | [0, 1..=127, 0, 1..=127, ..] => {
            Err(input.syntax(0, "this file is UTF-16; save it as UTF-8"))
        }
        [b'B', b'C', 0xC0, 0xDE, ..] | [0xDE, 0xC0, 0x17, 0x0B, ..] => {
            Err(input.syntax(0, "this is bitcode; `llvm-dis` turns it into assembly"))
        }
        [0xEF, 0xBB, 0xBF, ..] => Ok(input.within(3..text.len())),
        _ => Ok(input.within(0..text.len())),
    }
}

impl<'t> Reader<'_, 't> {
    fn read(&mut self) -> Result<()> {
        self.read_directives();
        self.read_types();
        self.read_attribute_groups();
        self.reserve_nodes();
        let declared = self.read_headers();
        let loose_ends = self.read_contents(&declared);
        self.errors.take()?;
        self.resolve(loose_ends)
    }

    fn read_directives(&mut self) {
        let module = self.context.module_mut(self.module);
        module.location = Some(self.input.location(self.input.at));
        for entity in self.outline.of_kind(Kind::Directive) {
            let input = self.input.within(entity.span());
            self.errors
                .keep(directives::read(input, module, self.scope.is_strict));
        }
        self.scope.code_space = default_address_space(module.data_layout.as_deref(), b'P');
    }

    /// As in LLVM, a second definition of a group replaces the first.
    fn read_attribute_groups(&mut self) {
        for entity in self.outline.of_kind(Kind::AttributeGroup) {
            let group = self.parser(self.cursor(entity)).attribute_group();
            self.scope.attribute_groups.extend(self.errors.keep(group));
        }
    }

    fn reserve_nodes(&mut self) {
        for entity in self.outline.of_kind(Kind::Node) {
            let mut input = self.cursor(entity);
            let at = input.at;
            let reserved = input.number_after(b'!').and_then(|number| {
                match self.scope.nodes.insert(number, self.context.reserve_node()) {
                    true => Ok(()),
                    false => Err(input.redefined(at, None)),
                }
            });
            self.errors.keep(reserved);
        }
    }

    fn read_headers(&mut self) -> Vec<Declared> {
        let mut parser = self.parser(self.input);
        let globals =
            [Kind::Function, Kind::Variable].map(|kind| self.outline.of_kind(kind).count());
        let mut headers = Vec::with_capacity(globals.iter().sum());
        for entity in &self.outline.entities {
            let rule = match entity.kind {
                Kind::Function => Parser::function_header,
                Kind::Variable => Parser::variable_header,
                _ => continue,
            };
            parser.input = self.cursor(entity);
            headers.push((entity, rule(&mut parser)));
        }
        let mut names = GlobalNames::default();
        names.addresses.reserve(headers.len());
        self.context.reserve_globals(self.module, headers.len());
        let mut declared = Vec::with_capacity(headers.len());
        for (entity, header) in headers {
            let added = header.and_then(|header| self.declare(entity, header, &mut names));
            declared.extend(self.errors.keep(added));
        }
        self.scope.globals = Some(names.addresses);
        declared
    }

    fn declare(
        &mut self,
        entity: &Entity,
        (mut global, resume): (Global, Resume),
        names: &mut GlobalNames<'t>,
    ) -> Result<Declared> {
        let at = resume.name_at;
        let name = match self.input.moved_to(at).name_after(b'@')? {
            Name::Text(text) if text.is_empty() => Name::Number(names.next_number),
            // Copies lie close together, where the file has each name on another page.
            Name::Text(text) => Name::Text(text.into_owned().into()),
            number => number,
        };
        if let Name::Number(number) = name {
            names.next_number = number.saturating_add(1);
        }
        let entry = match names.addresses.entry(name) {
            Entry::Vacant(entry) => entry,
            Entry::Occupied(entry) => {
                let first = self.context.as_global(entry.get().0);
                let first = first.and_then(|first| self.context.global(first).location);
                return Err(self.input.redefined(at, first));
            }
        };
        global.location = Some(self.input.location(entity.span().start));
        let added = self.context.add_global(self.module, global);
        let id = added.map_err(|_| self.input.redefined(at, None))?;
        let address = self.context.address_of(id);
        entry.insert((address, self.context.constant(address).ty));
        let end = entity.span().end;
        Ok(Declared { id, resume, end })
    }
}

#[derive(Default)]
struct GlobalNames<'t> {
    addresses: FxHashMap<Name<'t>, (Constant, Type)>,
    /// The number that a global with an empty name gets.
    next_number: u32,
}
