//! All of an instruction that is not its opcode, type or operands. Instructions share these.

use std::hash::{Hash, Hasher};
use std::sync::atomic::Ordering::Relaxed;

use super::{AttributeList, Bytes, ThinList, Type, Word};
use crate::Context;

/// Interned [`Details`]. The default is the empty one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct DetailsId(pub(crate) u32);

impl DetailsId {
    /// A small number for side tables. It depends on thread timing, so never sort output by it.
    pub fn index(self) -> usize {
        crate::arena::compact_index(self.0)
    }
}

/// The flags and fixed parts of an instruction or a constant expression.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Details {
    /// The keywords after the opcode, joined by spaces: `inbounds nuw`, `atomic volatile`, `cleanup`.
    pub flags: Word,
    /// The predicate of a comparison, the operation of `atomicrmw`, or the kind of a debug record.
    pub operation: Word,
    /// What `alloca` allocates, what `getelementptr` indexes, or the function type of a call.
    pub ty: Option<Type>,
    /// The alignment in bytes.
    pub align: Option<u64>,
    /// Scope and orderings as written: `syncscope("agent") acq_rel monotonic`.
    pub ordering: Word,
    /// The path of `extractvalue` or `insertvalue`.
    pub indices: ThinList<u32>,
    /// Empty but for `call`, `invoke` and `callbr`.
    pub call: CallDetails,
}

/// It passes over the parts that are empty, as most are.
impl Hash for Details {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Self {
            flags,
            operation,
            ty,
            align,
            ordering,
            indices,
            call,
        } = self;
        let CallDetails {
            tail,
            convention,
            attributes,
            bundles,
        } = call;
        for word in [flags, operation, ordering, convention] {
            if !word.is_empty() {
                word.hash(state);
            }
        }
        (ty, align, tail, attributes).hash(state);
        Hash::hash_slice(indices, state);
        Hash::hash_slice(bundles, state);
    }
}

impl Details {
    /// Details that only give a type.
    pub fn of_type(ty: Type) -> Self {
        Self {
            ty: Some(ty),
            ..Self::default()
        }
    }

    /// Whether `flag` is among the flags.
    pub fn has_flag(&self, flag: &str) -> bool {
        self.flags.split(' ').any(|held| held == flag)
    }
}

keywords! {
    /// The marker before `call`.
    TailKind { Tail "tail", MustTail "musttail", NoTail "notail" }
}

/// What only calls have. The address space of a call is that of its callee's type.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct CallDetails {
    /// The tail marker.
    pub tail: Option<TailKind>,
    /// The calling convention as written; empty for the default.
    pub convention: Word,
    /// The attributes at the call site.
    pub attributes: AttributeList,
    /// The bundles, whose operands follow the arguments in this order.
    pub bundles: Vec<Bundle>,
}

impl CallDetails {
    /// Whether its convention lets a tail call move the stack pointer.
    pub fn guarantees_tail_calls(&self) -> bool {
        matches!(self.convention.as_str(), "tailcc" | "swifttailcc")
    }
}

/// The shape of an operand bundle.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Bundle {
    /// Its tag, such as `deopt`.
    pub tag: Bytes,
    /// How many operands it has.
    pub len: u32,
}

impl Bundle {
    /// The tag that ends the runs of a `"deopt"` bundle or begins a shadow root's, less their number.
    pub const RUN_TAG: i64 = 0x7E4E_0000;
    /// The most runs that one tag can announce.
    pub const MAX_RUNS: i64 = 0xFFFF;
}

impl Context {
    /// The handle of some details.
    #[doc(hidden)]
    pub fn intern_details(&self, details: &Details) -> DetailsId {
        let create = || {
            (self.has_tail_conventions).fetch_or(details.call.guarantees_tail_calls(), Relaxed);
            (details.clone(), ())
        };
        DetailsId(self.details.intern_compact(details, create))
    }

    /// False only if no call has a convention that guarantees tail calls.
    #[doc(hidden)]
    pub fn may_guarantee_tail_calls(&self) -> bool {
        self.has_tail_conventions.load(Relaxed)
    }

    /// The details behind a handle.
    #[inline]
    #[doc(hidden)]
    pub fn details(&self, id: DetailsId) -> &Details {
        &self.details.at(id.0).0
    }

    /// The handle of a changed copy.
    #[doc(hidden)]
    pub fn edit_details(&self, id: DetailsId, edit: impl FnOnce(&mut Details)) -> DetailsId {
        let mut details = self.details(id).clone();
        edit(&mut details);
        self.intern_details(&details)
    }
}
