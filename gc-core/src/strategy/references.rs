//! The seam of references: what each pointer is, and who keeps its object alive.

use crate::ir::Value;

/// What the references of one address space are like. Two kinds never share a slot.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Reference {
    /// Its address space.
    pub space: u32,
    /// Its width.
    pub bits: u32,
    /// What its bits mean.
    pub encoding: Encoding,
}

/// What the bits of a reference mean.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Encoding {
    /// The address of an object, or of a place in it.
    Address,
    /// An address that is never a root: it belongs to a reference of another space.
    Derived,
    /// An immediate, or an address with a tag.
    Tagged {
        /// The bits that are no part of the address.
        mask: u64,
    },
    /// 32 bits that stand for a reference of another space. Only memory holds one at a safepoint.
    Compressed,
}

/// What a call does for the references that it is given. Any role but `Plain` is for a call that
/// never collects.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// Nothing special.
    Plain,
    /// Its result belongs to the object of the argument at this position.
    Derives(usize),
    /// Its arguments stay alive wherever it dominates, until a call takes its result.
    Preserves,
}

/// What keeps an object alive, where nothing moves.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Owner {
    /// Only a root of its own.
    Itself,
    /// Something that outlives the function's call.
    Outside,
    /// The object that this operand points into, as for an immutable field.
    Object(Value),
}
