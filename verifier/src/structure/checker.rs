//! The state that the checks of one thread share.

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::Context;
use tenure_core::ir::{AttributeList, Constant, DetailsId, ModuleId, Opcode, Type, Value};

use super::attributes::{self, Owner};
use super::verdict::Ruling;
use super::{intrinsics, metadata};

/// What has been said of the things that instructions and globals share.
#[derive(Default)]
pub(super) struct Memo {
    pub(super) attribute_sets: attributes::Memo,
    pub(super) sound_details: FxHashSet<(Opcode, DetailsId, Type)>,
    pub(super) functions: FxHashMap<(Owner, Type, AttributeList), Ruling>,
    pub(super) calls: FxHashMap<(Owner, DetailsId), Ruling>,
    pub(super) sound_constants: FxHashSet<Constant>,
    pub(super) intrinsics: intrinsics::Memo,
    pub(super) attachments: metadata::Memo,
}

pub(super) struct Checker<'a> {
    pub(super) context: &'a Context,
    pub(super) module: ModuleId,
    pub(super) memo: &'a mut Memo,
    /// The form of the latest `gc.relocate` that was sound.
    pub(super) sound_relocate: Option<RelocateForm>,
}

/// The callee, the details, and the types of the token and the result.
pub(super) type RelocateForm = (Value, DetailsId, Type, Type);
