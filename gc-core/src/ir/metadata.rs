//! Metadata, in one general form for tuples and for specialised nodes such as `!DILocation`.

use super::{Bytes, Constant, Symbol, Word};
use crate::arena::Handle;
use crate::{Context, StaleHandle};

/// A metadata node. Nodes are not interned, and may form cycles.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct NodeId(pub(crate) Handle);

impl NodeId {
    /// A small number for side tables. It depends on thread timing, so never sort output by it.
    pub fn index(self) -> usize {
        self.0.index as usize
    }
}

/// A metadata operand.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Metadata {
    /// Another node.
    Node(NodeId),
    /// `!"text"`.
    String(Bytes),
    /// A typed constant.
    Constant(Constant),
    /// Anything that refers to nothing, as written: `null`, `42`, `DIFlagA | DIFlagB`.
    Word(Word),
    /// `"text"` in a specialised node.
    Quoted(Bytes),
    /// `{a, b}` in a specialised node.
    List(Box<[Metadata]>),
}

impl Metadata {
    /// Calls `visit` on this operand or, if it is a list, on each operand in it.
    pub(crate) fn for_each_leaf(&self, visit: &mut impl FnMut(&Metadata)) {
        match self {
            Self::List(items) => items.iter().for_each(|item| item.for_each_leaf(visit)),
            leaf => visit(leaf),
        }
    }
}

/// One operand of a node.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct MetadataField {
    /// The word before the colon, if the operand has one.
    pub label: Option<Symbol>,
    /// The operand.
    pub value: Metadata,
}

/// The contents of a node.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct MetadataNode {
    /// Such as `DILocation`; `None` for a tuple.
    pub kind: Option<Symbol>,
    /// Whether it is `distinct`.
    pub distinct: bool,
    /// Whether it is written out where it is used, and has no number.
    pub inline: bool,
    /// Its operands.
    pub fields: Box<[MetadataField]>,
}

impl MetadataNode {
    /// `!{operands}`.
    pub fn tuple(operands: impl IntoIterator<Item = Metadata>) -> Self {
        let field = |value| MetadataField { label: None, value };
        Self {
            fields: operands.into_iter().map(field).collect(),
            ..Self::default()
        }
    }

    /// The operand with this label.
    pub fn field(&self, label: Symbol) -> Option<&Metadata> {
        let field = self.fields.iter().find(|field| field.label == Some(label));
        field.map(|field| &field.value)
    }
}

/// `!kind !node` on an instruction or a global.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Attachment {
    /// Such as `dbg` or `tbaa`.
    pub kind: Symbol,
    /// The node.
    pub node: NodeId,
}

impl Attachment {
    /// The kind that marks an instruction's result as a base however it was computed, as that of an
    /// inlined allocator is.
    pub const BASE: &str = "tenure.base";
    /// The kind that marks an instruction's result as no address: an immediate, or a number made of one.
    pub const IMMEDIATE: &str = "tenure.immediate";
    /// The kind that marks a bulk copy, a fill or an `alloca` as having no reference in its bytes.
    pub const DATA: &str = "tenure.data";
    /// The kind that marks an instruction's result as kept alive by something other than a root of its own.
    pub const KEPT: &str = "tenure.kept";
}

impl Context {
    /// Adds a node.
    #[doc(hidden)]
    pub fn add_node(&self, node: MetadataNode) -> NodeId {
        NodeId(self.nodes.insert(node))
    }

    /// A handle that is stale until [`Context::define_node`] gives it contents.
    #[doc(hidden)]
    pub fn reserve_node(&self) -> NodeId {
        NodeId(self.nodes.reserve())
    }

    /// Gives a reserved node its contents. Returns false if it has some already.
    #[doc(hidden)]
    pub fn define_node(&self, id: NodeId, node: MetadataNode) -> bool {
        self.nodes.fill(id.0, node)
    }

    /// The contents of a node, or an error if the handle is stale.
    #[doc(hidden)]
    pub fn try_node(&self, id: NodeId) -> Result<&MetadataNode, StaleHandle> {
        self.nodes.get(id.0).ok_or(StaleHandle("metadata node"))
    }

    /// The contents of a node.
    ///
    /// # Panics
    /// If the handle is stale.
    #[track_caller]
    #[doc(hidden)]
    pub fn node(&self, id: NodeId) -> &MetadataNode {
        StaleHandle::unwrap(self.try_node(id))
    }
}
