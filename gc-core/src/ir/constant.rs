//! Constants, interned by structure. The address of a global is one.

use std::sync::atomic::Ordering::Relaxed;

use super::{Bytes, DetailsId, GlobalId, Metadata, Opcode, ThinList, Type, TypeKind, Word};
use crate::arena::Handle;
use crate::{Context, StaleHandle};

/// A constant. Equal constants have equal handles; once it is reclaimed, the handle is stale.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Constant(pub(crate) Handle);

const _: () = assert!(size_of::<Constant>() == 8 && size_of::<GlobalId>() == 8);

impl Constant {
    /// A small number for side tables. It depends on thread timing, so never sort output by it.
    #[doc(hidden)]
    pub fn index(self) -> usize {
        self.0.index as usize
    }
}

/// The structure of a constant.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ConstantData {
    /// Its type.
    pub ty: Type,
    /// What it is.
    pub kind: ConstantKind,
    /// The constants that it is made of.
    pub operands: ThinList<Constant>,
}

const _: () = assert!(size_of::<ConstantData>() <= 40);

/// What a constant is.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ConstantKind {
    /// An integer, sign-extended from its width: `true` is -1.
    Int(i64),
    /// A floating-point number, or an integer too wide for [`ConstantKind::Int`], as written.
    Literal(Word),
    /// `null`, `none` or `zeroinitializer`, as its type calls for.
    Zero,
    /// `undef`.
    Undef,
    /// `poison`.
    Poison,
    /// `c"..."`.
    Bytes(Bytes),
    /// A struct, an array or a vector, with its members as operands.
    Aggregate,
    /// The address of a global.
    Global(GlobalId),
    /// A constant expression. The indices of an old `extractvalue` are in the details.
    Expression(Opcode, DetailsId),
    /// A keyword applied to operands: `splat`, `ptrauth`, `no_cfi`, `dso_local_equivalent`.
    Keyword(Box<str>),
    /// `blockaddress`: the block with this exact name, in the function that is the operand.
    BlockAddress(Bytes),
    /// Inline assembly: all that follows the word `asm`, as written.
    InlineAsm(Bytes),
    /// Metadata as an operand.
    Metadata(Box<Metadata>),
}

impl Context {
    /// The handle of a constant. For zero, prefer [`Context::zero`], which picks the usual form.
    ///
    /// # Panics
    /// If the handle of an operand or a global is stale.
    #[track_caller]
    #[doc(hidden)]
    pub fn intern_constant(&self, ty: Type, kind: ConstantKind, operands: &[Constant]) -> Constant {
        for &operand in operands {
            self.constant(operand);
        }
        match kind {
            ConstantKind::Global(global) => return self.address_of(global),
            ConstantKind::BlockAddress(_) => self.has_block_addresses.store(true, Relaxed),
            _ => {}
        }
        let data = ConstantData {
            ty,
            kind,
            operands: operands.into(),
        };
        Constant(self.constants.intern(&data, || (data.clone(), ())))
    }

    /// A global knows its address, so no lookup needs to find this constant.
    pub(super) fn allocate_address(&self, ty: Type, global: GlobalId) -> Constant {
        let (kind, operands) = (ConstantKind::Global(global), ThinList::new());
        let data = ConstantData { ty, kind, operands };
        Constant(self.constants.entries().insert((data, ())))
    }

    /// The structure of a constant, or an error if the handle is stale.
    #[inline]
    pub fn try_constant(&self, constant: Constant) -> Result<&ConstantData, StaleHandle> {
        let entry = self.constants.get(constant.0);
        entry.map(|(data, ())| data).ok_or(StaleHandle("constant"))
    }

    /// The structure of a constant.
    ///
    /// # Panics
    /// If the handle is stale.
    #[inline]
    #[track_caller]
    #[doc(hidden)]
    pub fn constant(&self, constant: Constant) -> &ConstantData {
        StaleHandle::unwrap(self.try_constant(constant))
    }

    /// An integer of type `ty`, wrapped to its width.
    pub fn int(&self, ty: Type, value: i64) -> Constant {
        let spare = match self.type_kind(ty) {
            TypeKind::Int(bits @ 1..64) => 64 - bits,
            _ => 0,
        };
        self.intern_constant(ty, ConstantKind::Int(value << spare >> spare), &[])
    }

    /// The value of type `ty` whose bits are all zero.
    #[doc(hidden)]
    pub fn zero(&self, ty: Type) -> Constant {
        match self.type_kind(ty) {
            TypeKind::Int(_) => self.int(ty, 0),
            _ => self.intern_constant(ty, ConstantKind::Zero, &[]),
        }
    }

    /// `poison`.
    #[doc(hidden)]
    pub fn poison(&self, ty: Type) -> Constant {
        self.intern_constant(ty, ConstantKind::Poison, &[])
    }

    /// A struct, an array or a vector.
    #[track_caller]
    #[doc(hidden)]
    pub fn aggregate(&self, ty: Type, members: &[Constant]) -> Constant {
        self.intern_constant(ty, ConstantKind::Aggregate, members)
    }

    /// The value of an integer constant that fits 64 bits.
    #[inline]
    pub fn as_int(&self, constant: Constant) -> Option<i64> {
        match self.constant(constant).kind {
            ConstantKind::Int(value) => Some(value),
            _ => None,
        }
    }

    /// The global whose address this is.
    #[inline]
    pub fn as_global(&self, constant: Constant) -> Option<GlobalId> {
        match self.constant(constant).kind {
            ConstantKind::Global(global) => Some(global),
            _ => None,
        }
    }

    /// Whether it is written as null, zero or `zeroinitializer`.
    #[doc(hidden)]
    pub fn is_zero(&self, constant: Constant) -> bool {
        matches!(
            self.constant(constant).kind,
            ConstantKind::Zero | ConstantKind::Int(0)
        )
    }

    /// Whether it is zero or undefined, and so no address. An optimiser writes a null as a zero of any
    /// type.
    #[doc(hidden)]
    pub fn is_blank(&self, constant: Constant) -> bool {
        self.is_zero(constant) || self.is_undefined(constant)
    }

    /// Whether it is `undef` or `poison`.
    #[doc(hidden)]
    pub fn is_undefined(&self, constant: Constant) -> bool {
        matches!(
            self.constant(constant).kind,
            ConstantKind::Undef | ConstantKind::Poison
        )
    }
}
