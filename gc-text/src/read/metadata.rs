//! Metadata. Specialised nodes have one grammar, so unless the reader is strict, unknown kinds and
//! fields pass through.

use std::borrow::Cow;

use smallvec::SmallVec;
use tenure_core::ir::{Attachment, Bytes, Metadata, MetadataField, MetadataNode, NodeId, Symbol};

use super::debug_info::Schema;
use super::error::Result;
use super::parser::Parser;
use super::types::is_type_word;
use crate::spelling::is_name_byte;

impl<'a> Parser<'a> {
    /// `!N = ...`.
    pub(super) fn node_definition(&mut self) -> Result<()> {
        let at = self.input.at;
        let number = self.input.number_after(b'!')?;
        self.input.expect(b'=')?;
        let distinct = self.input.eat_word("distinct");
        let mut node = self.node_contents(distinct)?;
        node.distinct = distinct;
        self.input.expect_end()?;
        let id = self.scope.nodes.get(number);
        self.context
            .define_node(id.ok_or_else(|| self.input.undefined(at))?, node);
        Ok(())
    }

    /// `!name = !{...}`.
    pub(super) fn named_metadata(&mut self) -> Result<(Bytes, Vec<NodeId>)> {
        let name = self.input.metadata_name()?.into();
        self.input.expect(b'=')?;
        self.input.expect(b'!')?;
        self.input.expect(b'{')?;
        let nodes = self.list(b'}', Self::node)?;
        self.input.expect_end()?;
        Ok((name, nodes))
    }

    /// `!kind !node`.
    #[inline]
    pub(super) fn attachment(&mut self) -> Result<Attachment> {
        let kind = self.metadata_symbol()?;
        let node = self.node()?;
        Ok(Attachment { kind, node })
    }

    fn metadata_symbol(&mut self) -> Result<Symbol> {
        Ok(match self.input.metadata_name()? {
            Cow::Borrowed(name) => self.symbol(name),
            Cow::Owned(name) => self.context.symbol(name),
        })
    }

    /// A node by its number, or written in place.
    fn node(&mut self) -> Result<NodeId> {
        let at = self.input.at;
        if self.input.peek() == b'!' && self.input.peek_ahead(1).is_ascii_digit() {
            let known = self.scope.nodes.get(self.input.number_after(b'!')?);
            return known.ok_or_else(|| self.input.undefined(at));
        }
        if !self.input.is_at_word("!DIExpression") {
            return self.nested(Self::inline_node);
        }
        // Debug info repeats a few expressions at nearly every variable.
        let mut after = self.input;
        after.advance("!DIExpression".len());
        after.skip_arguments()?;
        let written = after.since(at).trim_ascii_end();
        if let Some(&node) = self.caches.expressions.get(written) {
            self.input = after;
            return Ok(node);
        }
        let node = self.nested(Self::inline_node)?;
        self.caches.expressions.insert(written, node);
        Ok(node)
    }

    fn inline_node(&mut self) -> Result<NodeId> {
        let mut node = self.node_contents(false)?;
        node.inline = true;
        Ok(self.context.add_node(node))
    }

    fn node_contents(&mut self, is_distinct: bool) -> Result<MetadataNode> {
        if !self.input.is_at_metadata_name() {
            if !(self.input.eat(b'!') && self.input.eat(b'{')) {
                return Err(self.input.expected("a metadata node"));
            }
            return self.list(b'}', Self::metadata).map(MetadataNode::tuple);
        }
        let mut node = MetadataNode::default();
        let (start, kind) = (self.input.at, self.metadata_symbol()?);
        node.kind = Some(kind);
        let mut schema = None;
        if self.scope.is_strict {
            let unknown = || {
                self.input
                    .unknown(start, "LLVM 15 to 22 have no such kind of node")
            };
            schema = Some(Schema::of(self.context.symbol_text(kind)).ok_or_else(unknown)?);
        }
        self.input.expect(b'(')?;
        let mut fields = SmallVec::<[_; 8]>::new();
        while self.input.next_item(fields.is_empty(), b')')? {
            let (at, (label, field)) = (self.input.at, self.field()?);
            if let Some(schema) = &mut schema {
                let added = schema.add(label, &field.value);
                added.map_err(|message| self.input.unknown(at, message))?;
            }
            fields.push(field);
        }
        let finished = schema.map_or(Ok(()), |schema| schema.finish(is_distinct));
        finished.map_err(|message| self.input.unknown(start, message))?;
        node.fields = fields.into_boxed_slice();
        Ok(node)
    }

    /// An operand of a tuple or of an instruction.
    pub(super) fn metadata(&mut self) -> Result<Metadata> {
        if self.input.eat_word("null") {
            return Ok(Metadata::Word("null".into()));
        }
        if self.input.peek() != b'!' {
            return self.typed_constant().map(Metadata::Constant);
        }
        let mut after = self.input;
        after.advance(1);
        if after.peek() != b'"' {
            return self.node().map(Metadata::Node);
        }
        self.input = after;
        Ok(Metadata::String(self.input.string()?.into()))
    }

    /// A field, and the text of its label.
    fn field(&mut self) -> Result<(&'a str, MetadataField)> {
        let word = self.input.peek_word();
        let is_labelled = !word.is_empty() && self.input.peek_ahead(word.len()) == b':';
        let label = is_labelled.then(|| {
            self.input.advance(word.len() + 1);
            self.symbol(word.as_bytes())
        });
        let value = match self.input.peek() {
            b'"' => Metadata::Quoted(self.input.string()?.into()),
            b'{' => {
                self.input.advance(1);
                Metadata::List(self.list(b'}', Self::metadata)?.into())
            }
            b'!' | b'%' | b'[' | b'<' => self.metadata()?,
            _ if is_type_word(self.input.peek_word()) => self.metadata()?,
            _ => self.field_words()?,
        };
        Ok((label.map_or("", |_| word), MetadataField { label, value }))
    }

    /// A number, a keyword, or flags joined by `|`.
    fn field_words(&mut self) -> Result<Metadata> {
        let start = self.input.at;
        loop {
            match self.input.peek_run(is_name_byte) {
                [] => return Err(self.input.expected("the value of a field")),
                word => self.input.advance(word.len()),
            }
            if !self.input.eat(b'|') {
                return Ok(Metadata::Word(self.input.spelling_since(start)));
            }
        }
    }
}
