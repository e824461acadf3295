//! Indices into one body. They mean nothing in another.

use std::fmt;

use super::Body;

macro_rules! body_index {
    ($(#[$meta:meta])* $name:ident) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub(super) u32);

        impl $name {
            /// Its place in side tables.
            #[inline]
            #[doc(hidden)]
            pub fn index(self) -> usize {
                self.0 as usize
            }

            /// The inverse of `index`.
            #[inline]
            #[doc(hidden)]
            pub fn from_index(index: usize) -> Self {
                Self(index as u32)
            }
        }
    };
}

body_index! {
    /// An instruction of a body. Its index is never reused, even if it leaves its block.
    Inst
}

body_index! {
    /// A basic block of a body.
    Block
}

/// An operand: a tagged index into a body, with no vtable and no use list.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);

const _: () = assert!(size_of::<Value>() == 4);

/// What a [`Value`] refers to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ValueKind {
    /// The result of an instruction.
    Inst(Inst),
    /// The parameter at this position.
    Param(usize),
    /// A block, as a branch or a phi names it.
    Block(Block),
    /// This entry of the body's table of constants and globals.
    Constant(usize),
}

impl Value {
    const TAG_BITS: u32 = 2;

    /// The parameter at this position.
    #[inline]
    pub fn param(position: usize) -> Self {
        Self((position as u32) << Self::TAG_BITS | 1)
    }

    #[inline]
    pub(super) fn constant(entry: usize) -> Self {
        Self((entry as u32) << Self::TAG_BITS | 3)
    }

    /// What it refers to.
    #[inline]
    #[doc(hidden)]
    pub fn kind(self) -> ValueKind {
        let index = self.0 >> Self::TAG_BITS;
        match self.0 & 3 {
            0 => ValueKind::Inst(Inst(index)),
            1 => ValueKind::Param(index as usize),
            2 => ValueKind::Block(Block(index)),
            _ => ValueKind::Constant(index as usize),
        }
    }

    /// The instruction that defines it, if one does.
    #[inline]
    pub fn as_inst(self) -> Option<Inst> {
        match self.kind() {
            ValueKind::Inst(inst) => Some(inst),
            _ => None,
        }
    }

    /// The block that it names, if it names one.
    #[inline]
    #[doc(hidden)]
    pub fn as_block(self) -> Option<Block> {
        match self.kind() {
            ValueKind::Block(block) => Some(block),
            _ => None,
        }
    }

    /// Whether it is a constant or a global.
    #[inline]
    pub fn is_constant(self) -> bool {
        matches!(self.kind(), ValueKind::Constant(_))
    }
}

/// Where a body's values lie in one side table. It finds a place without asking what kind of value it
/// has, which a processor could not predict.
#[derive(Debug, Clone, Copy, Default)]
#[doc(hidden)]
pub struct Places {
    /// By the tag of a value.
    starts: [usize; 4],
    count: usize,
}

impl Places {
    /// For all values that the body has now.
    pub fn of_all(body: &Body) -> Self {
        let (blocks, constants) = (body.block_count(), body.constants().len());
        let params = blocks + constants;
        Self {
            starts: [params + body.params().len(), params, 0, blocks],
            count: params + body.local_count(),
        }
    }

    /// For its parameters and instructions. Any other value, and any later one, lies past the end.
    pub fn of_locals(body: &Body) -> Self {
        let count = body.local_count();
        Self {
            starts: [body.params().len(), 0, count, count],
            count,
        }
    }

    /// The length of the table.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The place of a value.
    #[inline]
    pub fn of(&self, value: Value) -> usize {
        self.starts[value.0 as usize & 3] + (value.0 >> Value::TAG_BITS) as usize
    }
}

impl From<Inst> for Value {
    #[inline]
    fn from(inst: Inst) -> Self {
        Self(inst.0 << Self::TAG_BITS)
    }
}

impl From<Block> for Value {
    #[inline]
    fn from(block: Block) -> Self {
        Self(block.0 << Self::TAG_BITS | 2)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.kind().fmt(formatter)
    }
}
