//! Metadata nodes, operands and attachments.

use tenure_core::ir::{Attachment, Metadata, MetadataNode, Module, NodeId};

use super::printer::Printer;
use crate::spelling::{escape, is_name_byte};

impl Printer<'_> {
    /// A name after `!` has escapes in place of quotes, and cannot begin with a digit.
    fn metadata_name(&mut self, name: &[u8]) {
        self.text("!");
        if name.iter().all(u8::is_ascii_alphabetic) {
            return self.text(name);
        }
        let (first, rest) = name.split_at(name.len().min(1));
        escape(&mut self.out, first, |byte| {
            is_name_byte(byte) && !byte.is_ascii_digit()
        });
        escape(&mut self.out, rest, is_name_byte);
    }

    /// Each attachment, after `separator`.
    #[inline(always)]
    pub(super) fn attachments(&mut self, separator: &str, attachments: &[Attachment]) {
        for attachment in attachments {
            self.text(separator);
            self.metadata_name(self.context.symbol_text(attachment.kind));
            self.text(" ");
            self.node(attachment.node);
        }
    }

    #[inline]
    fn node(&mut self, id: NodeId) {
        match self.survey.node_numbers.get(id.index()) {
            Some(number) => {
                self.text("!");
                self.number(number);
            }
            None => match self.context.try_node(id) {
                Ok(node) => self.node_contents(node),
                Err(_) => self.fail("the module uses a metadata node that has no contents"),
            },
        }
    }

    fn node_contents(&mut self, node: &MetadataNode) {
        match node.kind {
            Some(kind) => {
                self.metadata_name(self.context.symbol_text(kind));
                self.text("(");
            }
            None => self.text("!{"),
        }
        self.list(&node.fields, |printer, field| {
            if let Some(label) = field.label {
                printer.text(printer.context.symbol_text(label));
                printer.text(": ");
            }
            printer.metadata(&field.value);
        });
        self.text(if node.kind.is_some() { ")" } else { "}" });
    }

    fn metadata(&mut self, metadata: &Metadata) {
        match metadata {
            Metadata::Node(node) => self.node(*node),
            Metadata::String(text) => {
                self.text("!");
                self.string(text);
            }
            Metadata::Constant(constant) => self.typed_constant(*constant),
            Metadata::Word(word) => self.text(word.as_str()),
            Metadata::Quoted(text) => self.string(text),
            Metadata::List(items) => {
                self.text("{");
                self.list(items, Self::metadata);
                self.text("}");
            }
            _ => self.fail("metadata is of an unknown kind"),
        }
    }

    /// An instruction cannot take `null`, so there an empty node stands for what was removed.
    pub(super) fn metadata_operand(&mut self, metadata: &Metadata) {
        match metadata {
            Metadata::Word(_) => self.text("!{}"),
            _ => self.metadata(metadata),
        }
    }

    pub(super) fn node_definition(&mut self, id: NodeId) {
        let node = self.context.node(id);
        self.node(id);
        self.text(if node.distinct { " = distinct " } else { " = " });
        self.node_contents(node);
        self.text("\n");
    }

    pub(super) fn named_metadata(&mut self, module: &Module) {
        for (name, nodes) in &module.named_metadata {
            self.metadata_name(name);
            self.text(" = !{");
            self.list(nodes.iter().copied(), Self::node);
            self.text("}\n");
        }
    }
}
