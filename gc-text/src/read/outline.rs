//! Splits a file into its top-level entities without parsing them, so that they can be read in
//! any order and on any thread.

use std::ops::Range;

use super::cursor::Cursor;
use crate::spelling::{is_name_byte, leading_name};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// `target`, `source_filename`, `module asm`, a comdat, a summary entry, or stray text.
    Directive,
    Type,
    AttributeGroup,
    Node,
    NamedMetadata,
    /// A variable, an alias or an ifunc.
    Variable,
    Function,
}

pub(super) struct Entity {
    pub(super) kind: Kind,
    start: u32,
    end: u32,
}

impl Entity {
    pub(super) fn span(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Default)]
pub(super) struct Outline {
    pub(super) entities: Vec<Entity>,
    /// A bracket or a quote that is never closed, and so hides the entities after it.
    pub(super) unclosed: Option<usize>,
}

impl Outline {
    pub(super) fn new(mut input: Cursor) -> Self {
        let mut outline = Self::default();
        let end = input.file.len() as u32;
        while !input.is_at_end() {
            let start = input.at as u32;
            let kind = outline.skip_token(&mut input);
            let stray = outline.entities.is_empty().then_some(Kind::Directive);
            if let Some(kind) = kind.or(stray) {
                if let Some(previous) = outline.entities.last_mut() {
                    previous.end = start;
                }
                outline.entities.push(Entity { kind, start, end });
            }
        }
        outline
    }

    pub(super) fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Entity> {
        self.entities.iter().filter(move |held| held.kind == kind)
    }

    /// Passes a token or a bracketed group, and tells which entity it begins.
    fn skip_token(&mut self, input: &mut Cursor) -> Option<Kind> {
        let at = input.at;
        let is_closed = match input.peek() {
            b'{' => input.skip_group(b'}'),
            b'(' => input.skip_group(b')'),
            b'[' => input.skip_group(b']'),
            b'"' => input.string().is_ok(),
            b'/' => input.peek_ahead(1) != b'*' && input.eat(b'/'),
            b'%' | b'@' | b'!' | b'$' | b'^' => return skip_name(input),
            _ => return skip_word(input),
        };
        if !is_closed {
            self.unclosed = Some(at);
            input.at = input.file.len();
        }
        None
    }
}

fn skip_name(input: &mut Cursor) -> Option<Kind> {
    let kind = match (input.peek(), input.peek_ahead(1)) {
        (b'%', _) => Kind::Type,
        (b'@', _) => Kind::Variable,
        (b'!', b'0'..=b'9') => Kind::Node,
        (b'!', _) => Kind::NamedMetadata,
        _ => Kind::Directive,
    };
    input.at += 1;
    if input.peek() == b'"' {
        input.string().ok()?;
    } else {
        let name = input.peek_run(|byte| is_name_byte(byte) || byte == b'\\');
        input.advance(name.len());
    }
    input.eat(b'=').then_some(kind)
}

fn skip_word(input: &mut Cursor) -> Option<Kind> {
    let word = leading_name(input.rest());
    input.advance(word.len().max(1));
    match word {
        b"define" | b"declare" => Some(Kind::Function),
        b"attributes" => Some(Kind::AttributeGroup),
        // A type, and a field of a summary entry.
        b"target" | b"module" if matches!(input.peek(), b'(' | b':') => None,
        b"target" | b"source_filename" | b"module" | b"uselistorder" | b"uselistorder_bb" => {
            Some(Kind::Directive)
        }
        _ => None,
    }
}
