//! The names that a file defines at its top level.

use rustc_hash::FxHashMap;
use tenure_core::ir::{AttributeSet, Constant, NodeId, Type};

use super::cursor::Name;

#[derive(Default)]
pub(super) struct Scope<'t> {
    pub(super) types: FxHashMap<Name<'t>, NamedType>,
    pub(super) attribute_groups: FxHashMap<u32, AttributeSet>,
    pub(super) nodes: NodeTable,
    /// Each global's address and the type of that; absent until all headers are read.
    pub(super) globals: Option<FxHashMap<Name<'t>, (Constant, Type)>>,
    /// The address space of functions that name none.
    pub(super) code_space: u32,
    /// Whether debug info and comdats must be those of a known LLVM.
    pub(super) is_strict: bool,
}

#[derive(Clone, Copy)]
pub(super) enum NamedType {
    /// The definition with this index is not read yet.
    Pending(usize),
    Struct(Type),
    /// Another name for a type that is not a struct, and the length of that type's text.
    Alias(Type, usize),
    Invalid,
}

/// The nodes of a file by their numbers, which nearly always run from zero without gaps.
#[derive(Default)]
pub(super) struct NodeTable {
    dense: Vec<NodeId>,
    others: FxHashMap<u32, NodeId>,
}

impl NodeTable {
    #[inline]
    pub(super) fn get(&self, number: u32) -> Option<NodeId> {
        let dense = self.dense.get(number as usize);
        dense.or_else(|| self.others.get(&number)).copied()
    }

    /// Returns false if the number is taken.
    pub(super) fn insert(&mut self, number: u32, node: NodeId) -> bool {
        let is_new = self.get(number).is_none();
        if is_new && number as usize == self.dense.len() {
            self.dense.push(node);
        } else if is_new {
            self.others.insert(number, node);
        }
        is_new
    }
}
