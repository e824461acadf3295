//! What a sweep may release.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Context;
use crate::ir::{ConstantData, ConstantKind, TypeKind};

/// A kind of thing that a sweep can release.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    /// Integer constants.
    Integers,
    /// Floating-point constants.
    Floats,
    /// Array constants, `c"..."` included.
    Arrays,
    /// Struct constants.
    Structs,
    /// Vector constants.
    Vectors,
    /// Constant expressions, `splat`, `blockaddress` and the like.
    Expressions,
    /// The addresses of removed globals.
    Addresses,
    /// `null`, `zeroinitializer`, `undef` and `poison`.
    Placeholders,
    /// Inline assembly.
    Assembly,
    /// Metadata nodes, and metadata as an operand.
    Metadata,
    /// Attribute sets and the details of instructions.
    Attributes,
    /// Types, but for the most common ones, such as `i64`.
    Types,
}

impl Kind {
    const ALL: [Self; 12] = [
        Self::Integers,
        Self::Floats,
        Self::Arrays,
        Self::Structs,
        Self::Vectors,
        Self::Expressions,
        Self::Addresses,
        Self::Placeholders,
        Self::Assembly,
        Self::Metadata,
        Self::Attributes,
        Self::Types,
    ];

    pub(super) fn of(context: &Context, constant: &ConstantData) -> Self {
        match (&constant.kind, context.type_shape(constant.ty)) {
            (ConstantKind::Literal(_), TypeKind::Float(_)) => Self::Floats,
            (ConstantKind::Int(_) | ConstantKind::Literal(_), _) => Self::Integers,
            (ConstantKind::Aggregate, TypeKind::Struct { .. }) => Self::Structs,
            (ConstantKind::Aggregate, TypeKind::Vector { .. }) => Self::Vectors,
            (ConstantKind::Aggregate | ConstantKind::Bytes(_), _) => Self::Arrays,
            (ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison, _) => {
                Self::Placeholders
            }
            (ConstantKind::Global(_), _) => Self::Addresses,
            (ConstantKind::InlineAsm(_), _) => Self::Assembly,
            (ConstantKind::Metadata(_), _) => Self::Metadata,
            _ => Self::Expressions,
        }
    }
}

/// A set of [`Kind`]s. In TOML it is an array, such as `["arrays", "structs"]`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<Kind>", into = "Vec<Kind>")]
pub struct Kinds(u32);

impl Kinds {
    /// No kind.
    pub const NONE: Self = Self(0);
    /// Every kind.
    #[doc(hidden)]
    pub const ALL: Self = Self((1 << Kind::ALL.len()) - 1);
    /// Every kind of constant, and metadata. A sweep for these scans no instruction.
    pub(crate) const CONSTANTS: Self = Self::ALL.without(Kind::Attributes).without(Kind::Types);

    /// This set and one more kind.
    #[must_use]
    pub const fn with(self, kind: Kind) -> Self {
        Self(self.0 | 1 << kind as u32)
    }

    /// This set less one kind.
    #[must_use]
    #[doc(hidden)]
    pub const fn without(self, kind: Kind) -> Self {
        Self(self.0 & !(1 << kind as u32))
    }

    /// Whether the set has a kind.
    #[doc(hidden)]
    pub const fn contains(self, kind: Kind) -> bool {
        self.0 & 1 << kind as u32 != 0
    }

    pub(super) fn contains_all(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl From<Vec<Kind>> for Kinds {
    fn from(kinds: Vec<Kind>) -> Self {
        kinds.into_iter().fold(Self::NONE, Self::with)
    }
}

impl From<Kinds> for Vec<Kind> {
    fn from(kinds: Kinds) -> Self {
        let all = Kind::ALL.into_iter();
        all.filter(|&kind| kinds.contains(kind)).collect()
    }
}
