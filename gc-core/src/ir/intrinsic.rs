//! The intrinsics that matter to a collector, recognised once, when a function is named.

/// An LLVM intrinsic, whatever its type suffixes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(
    missing_docs,
    reason = "the table of names below is the clearest account"
)]
pub enum Intrinsic {
    Statepoint,
    Relocate,
    Result,
    PointerBase,
    PointerOffset,
    Deoptimize,
    GcRoot,
    GcRead,
    GcWrite,
    AtomicMemcpy,
    AtomicMemmove,
    Memcpy,
    Memmove,
    Memset,
    LifetimeStart,
    LifetimeEnd,
    InvariantStart,
    InvariantEnd,
    StackSave,
    StackRestore,
    /// Returns its first argument, perhaps with low bits cleared, as `llvm.ptrmask` does.
    SameObject,
    /// `llvm.masked.*` and `llvm.vp.*`.
    Masked,
    /// `llvm.coro.suspend*`, which only a coroutine not yet split has.
    CoroutineSuspend,
    /// `llvm.dbg.*`.
    Debug,
    /// Any other name that begins with `llvm.`.
    Other,
}

/// The first match wins.
const NAMES: &[(&str, Intrinsic)] = &[
    ("experimental.gc.statepoint", Intrinsic::Statepoint),
    ("experimental.gc.relocate", Intrinsic::Relocate),
    ("experimental.gc.result", Intrinsic::Result),
    ("experimental.gc.get.pointer.base", Intrinsic::PointerBase),
    (
        "experimental.gc.get.pointer.offset",
        Intrinsic::PointerOffset,
    ),
    ("experimental.deoptimize", Intrinsic::Deoptimize),
    ("gcroot", Intrinsic::GcRoot),
    ("gcread", Intrinsic::GcRead),
    ("gcwrite", Intrinsic::GcWrite),
    ("memcpy.element.unordered.atomic", Intrinsic::AtomicMemcpy),
    ("memmove.element.unordered.atomic", Intrinsic::AtomicMemmove),
    ("memcpy", Intrinsic::Memcpy),
    ("memmove", Intrinsic::Memmove),
    ("memset", Intrinsic::Memset),
    ("lifetime.start", Intrinsic::LifetimeStart),
    ("lifetime.end", Intrinsic::LifetimeEnd),
    ("invariant.start", Intrinsic::InvariantStart),
    ("invariant.end", Intrinsic::InvariantEnd),
    ("stacksave", Intrinsic::StackSave),
    ("stackrestore", Intrinsic::StackRestore),
    ("ptrmask", Intrinsic::SameObject),
    ("launder.invariant.group", Intrinsic::SameObject),
    ("strip.invariant.group", Intrinsic::SameObject),
    ("ptr.annotation", Intrinsic::SameObject),
    ("ssa.copy", Intrinsic::SameObject),
    ("masked", Intrinsic::Masked),
    ("vp", Intrinsic::Masked),
    ("coro.suspend", Intrinsic::CoroutineSuspend),
    ("dbg", Intrinsic::Debug),
];

impl Intrinsic {
    /// The intrinsic that a function of this name is.
    pub fn from_name(name: &[u8]) -> Option<Self> {
        let name = name.strip_prefix(b"llvm.")?;
        let known = NAMES
            .iter()
            .find(|(stem, _)| matches!(name.strip_prefix(stem.as_bytes()), Some([] | [b'.', ..])));
        Some(known.map_or(Self::Other, |&(_, intrinsic)| intrinsic))
    }

    /// Whether a collection can happen inside it, unless the call is marked as a leaf.
    pub fn may_collect(self) -> bool {
        matches!(
            self,
            Self::Statepoint | Self::Deoptimize | Self::AtomicMemcpy | Self::AtomicMemmove
        )
    }
}
