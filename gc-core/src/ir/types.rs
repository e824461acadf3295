//! Types, interned by structure.

use smallvec::SmallVec;

use super::{Bytes, Word};
use crate::Context;

/// A type. Equal types have equal handles. It lasts until a sweep is told to release types.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(pub(crate) u32);

macro_rules! common_types {
    ($($index:literal $name:ident $text:literal = $kind:expr;)*) => {
        impl Type {
            $(#[doc = concat!("`", $text, "`")] pub const $name: Type = Type($index);)*

            pub(crate) const COMMON: &[Type] = &[$(Self::$name),*];
        }

        impl Context {
            pub(crate) fn intern_common_types(&self) {
                $(self.intern_type(&$kind);)*
            }
        }
    };
}

common_types! {
    0 VOID "void" = TypeKind::Void;
    1 LABEL "label" = TypeKind::Label;
    2 METADATA "metadata" = TypeKind::Metadata;
    3 TOKEN "token" = TypeKind::Token;
    4 I1 "i1" = TypeKind::Int(1);
    5 I8 "i8" = TypeKind::Int(8);
    6 I16 "i16" = TypeKind::Int(16);
    7 I32 "i32" = TypeKind::Int(32);
    8 I64 "i64" = TypeKind::Int(64);
    9 PTR "ptr" = TypeKind::Pointer(0);
}

impl Type {
    /// A small number for side tables. It depends on thread timing, so never sort output by it.
    #[doc(hidden)]
    pub fn index(self) -> usize {
        crate::arena::compact_index(self.0)
    }
}

keywords! {
    /// A floating-point format.
    FloatKind {
        Half "half", BFloat "bfloat", Float "float", Double "double",
        X86Fp80 "x86_fp80", Fp128 "fp128", PpcFp128 "ppc_fp128",
    }
}

impl FloatKind {
    /// The width of a value, without padding.
    pub fn bits(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Float => 32,
            Self::Double => 64,
            Self::X86Fp80 => 80,
            Self::Fp128 | Self::PpcFp128 => 128,
        }
    }
}

/// The type of a function.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Signature {
    /// The type of the result.
    pub result: Type,
    /// The types of the fixed parameters.
    pub params: Box<[Type]>,
    /// Whether `...` follows them.
    pub variadic: bool,
}

/// The structure of a type.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the variants and fields are LLVM's own")]
pub enum TypeKind {
    Void,
    Label,
    Metadata,
    Token,
    /// An integer of this many bits.
    Int(u32),
    Float(FloatKind),
    /// A pointer into this address space.
    Pointer(u32),
    Vector {
        len: u32,
        scalable: bool,
        element: Type,
    },
    Array {
        len: u64,
        element: Type,
    },
    /// A literal struct.
    Struct {
        fields: Box<[Type]>,
        packed: bool,
    },
    /// An identified struct: `body` is a literal struct, or absent if opaque. Opaque pointers leave
    /// no way to be recursive, so name and body together identify it. If `numbered`, it was written
    /// `%0`, and `name` holds those digits.
    Named {
        name: Bytes,
        numbered: bool,
        body: Option<Type>,
    },
    Function(Signature),
    /// `target("name", types..., numbers...)`.
    Target {
        name: Bytes,
        types: Box<[Type]>,
        numbers: Box<[u32]>,
    },
    /// A type that is one keyword, such as `x86_amx`.
    Keyword(Word),
}

/// What a walk over a type would find. Types share parts, so a walk can be exponential.
#[derive(Default)]
pub(crate) struct TypeFacts {
    depth: u32,
    leaves: u64,
    lacks_size: bool,
    scalable: bool,
    address_spaces: SmallVec<[u32; 2]>,
}

impl Context {
    /// The deepest nesting of types and constants that tenure accepts.
    #[doc(hidden)]
    pub const MAX_NESTING: u32 = 256;

    /// The handle of a type.
    #[doc(hidden)]
    pub fn intern_type(&self, kind: &TypeKind) -> Type {
        let create = || (kind.clone(), self.compute_facts(kind));
        Type(self.types.intern_compact(kind, create))
    }

    fn compute_facts(&self, kind: &TypeKind) -> TypeFacts {
        let (members, copies): (&[Type], u64) = match kind {
            TypeKind::Vector { element, .. } => (std::slice::from_ref(element), 1),
            TypeKind::Array { len, element } => (std::slice::from_ref(element), *len),
            TypeKind::Struct { fields, .. } => (fields, 1),
            TypeKind::Named { body, .. } => (body.as_slice(), 1),
            _ => return self.scalar_facts(kind),
        };
        let mut facts = TypeFacts {
            lacks_size: matches!(kind, TypeKind::Named { body: None, .. }),
            scalable: matches!(kind, TypeKind::Vector { scalable: true, .. }),
            ..TypeFacts::default()
        };
        for member in members.iter().map(|&member| self.facts(member)) {
            facts.depth = facts.depth.max(member.depth + 1);
            facts.lacks_size |= member.lacks_size;
            facts.scalable |= member.scalable;
            facts.leaves = facts
                .leaves
                .saturating_add(member.leaves.saturating_mul(copies));
            if copies > 0 {
                facts
                    .address_spaces
                    .extend_from_slice(&member.address_spaces);
            }
        }
        facts.address_spaces.sort_unstable();
        facts.address_spaces.dedup();
        facts.address_spaces.shrink_to_fit();
        facts
    }

    fn scalar_facts(&self, kind: &TypeKind) -> TypeFacts {
        let above = |ty: &Type| self.type_depth(*ty) + 1;
        let depth = match kind {
            TypeKind::Function(f) => f.params.iter().chain([&f.result]).map(above).max(),
            TypeKind::Target { types, .. } => types.iter().map(above).max(),
            _ => None,
        };
        let mut facts = TypeFacts {
            depth: depth.unwrap_or(0),
            leaves: 1,
            lacks_size: matches!(
                kind,
                TypeKind::Void
                    | TypeKind::Label
                    | TypeKind::Metadata
                    | TypeKind::Token
                    | TypeKind::Function(_)
            ),
            ..TypeFacts::default()
        };
        if let TypeKind::Pointer(space) = kind {
            facts.address_spaces.push(*space);
        }
        facts
    }

    #[inline]
    fn facts(&self, ty: Type) -> &TypeFacts {
        &self.types.at(ty.0).1
    }

    /// The structure of a type.
    #[inline]
    #[doc(hidden)]
    pub fn type_kind(&self, ty: Type) -> &TypeKind {
        &self.types.at(ty.0).0
    }

    /// The structure of a type, looking through the name of a struct that has a body.
    #[inline]
    #[doc(hidden)]
    pub fn type_shape(&self, ty: Type) -> &TypeKind {
        match self.type_kind(ty) {
            TypeKind::Named {
                body: Some(body), ..
            } => self.type_kind(*body),
            kind => kind,
        }
    }

    /// How many types enclose the innermost one.
    #[doc(hidden)]
    pub fn type_depth(&self, ty: Type) -> u32 {
        self.facts(ty).depth
    }

    /// Whether memory can hold a value of this type.
    #[inline]
    #[doc(hidden)]
    pub fn is_sized(&self, ty: Type) -> bool {
        !self.facts(ty).lacks_size
    }

    /// Whether this is or contains a scalable vector.
    #[doc(hidden)]
    pub fn is_scalable(&self, ty: Type) -> bool {
        self.facts(ty).scalable
    }

    /// How many scalars and vectors a value of this type holds; saturating.
    #[doc(hidden)]
    pub fn leaf_count(&self, ty: Type) -> u64 {
        self.facts(ty).leaves
    }

    /// The address spaces of all pointers in a value of this type, in order.
    #[inline]
    pub fn address_spaces_in(&self, ty: Type) -> &[u32] {
        &self.facts(ty).address_spaces
    }

    /// The address space of a pointer or a vector of pointers.
    #[inline]
    #[doc(hidden)]
    pub fn address_space(&self, ty: Type) -> Option<u32> {
        let scalar = match self.type_kind(ty) {
            TypeKind::Vector { element, .. } => self.type_kind(*element),
            kind => kind,
        };
        match scalar {
            TypeKind::Pointer(space) => Some(*space),
            _ => None,
        }
    }

    /// The element of a vector, or any other type itself.
    #[inline]
    #[doc(hidden)]
    pub fn scalar_type(&self, ty: Type) -> Type {
        match self.type_kind(ty) {
            TypeKind::Vector { element, .. } => *element,
            _ => ty,
        }
    }

    /// The length of a vector; for a scalable one, its least length.
    #[doc(hidden)]
    pub fn lane_count(&self, ty: Type) -> Option<u32> {
        match self.type_kind(ty) {
            TypeKind::Vector { len, .. } => Some(*len),
            _ => None,
        }
    }

    /// `scalar`, or a vector of it if `shape` is a vector.
    #[doc(hidden)]
    pub fn with_lanes_of(&self, shape: Type, scalar: Type) -> Type {
        match *self.type_kind(shape) {
            TypeKind::Vector { len, scalable, .. } => self.intern_type(&TypeKind::Vector {
                len,
                scalable,
                element: scalar,
            }),
            _ => scalar,
        }
    }

    /// Whether this is a struct or an array.
    #[doc(hidden)]
    pub fn is_aggregate(&self, ty: Type) -> bool {
        matches!(
            self.type_shape(ty),
            TypeKind::Struct { .. } | TypeKind::Array { .. }
        )
    }

    /// The type of one member of a struct or an array.
    #[doc(hidden)]
    pub fn member_type(&self, aggregate: Type, index: u64) -> Option<Type> {
        match self.type_shape(aggregate) {
            TypeKind::Struct { fields, .. } => fields.get(usize::try_from(index).ok()?).copied(),
            TypeKind::Array { len, element } => (index < *len).then_some(*element),
            _ => None,
        }
    }

    /// The type that `extractvalue` reaches with these indices.
    #[doc(hidden)]
    pub fn type_at_path(&self, aggregate: Type, path: &[u32]) -> Option<Type> {
        path.iter()
            .try_fold(aggregate, |ty, &index| self.member_type(ty, index.into()))
    }

    /// The parts of a function type.
    #[inline]
    #[doc(hidden)]
    pub fn signature(&self, ty: Type) -> Option<&Signature> {
        match self.type_kind(ty) {
            TypeKind::Function(signature) => Some(signature),
            _ => None,
        }
    }

    /// `iN`.
    pub fn int_type(&self, bits: u32) -> Type {
        self.intern_type(&TypeKind::Int(bits))
    }

    /// `ptr addrspace(N)`.
    pub fn pointer_type(&self, address_space: u32) -> Type {
        self.intern_type(&TypeKind::Pointer(address_space))
    }

    /// `[len x element]`.
    pub fn array_type(&self, element: Type, len: u64) -> Type {
        self.intern_type(&TypeKind::Array { len, element })
    }

    /// `{ fields }`.
    pub fn struct_type(&self, fields: &[Type]) -> Type {
        self.intern_type(&TypeKind::Struct {
            fields: fields.into(),
            packed: false,
        })
    }

    /// `result (params)`.
    pub fn function_type(&self, result: Type, params: &[Type]) -> Type {
        let params = params.into();
        self.intern_type(&TypeKind::Function(Signature {
            result,
            params,
            variadic: false,
        }))
    }
}
