//! The intrinsics that matter to a collector, recognised once, when a function is named.

/// An intrinsic of LLVM's or of tenure's, whatever its type suffixes.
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
    /// Runs code of the program's, as `llvm.coro.resume` and a patchpoint do.
    RunsCode,
    /// `tenure.address`: the address of an object at this moment, as a plain number.
    Address,
    /// `tenure.base`: makes a base of a number.
    Base,
    /// `tenure.immediate`: makes a value that is no object of a number.
    Immediate,
    /// `tenure.keep_alive`: keeps an object alive up to this point.
    KeepAlive,
    /// `tenure.frame_roots`: the table of the references in a coroutine's frame.
    FrameRoots,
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
    ("experimental.vp.strided", Intrinsic::Masked),
    ("experimental.patchpoint", Intrinsic::RunsCode),
    ("experimental.guard", Intrinsic::RunsCode),
    ("coro.resume", Intrinsic::RunsCode),
    ("coro.destroy", Intrinsic::RunsCode),
    ("coro.await.suspend", Intrinsic::RunsCode),
    ("icall.branch.funnel", Intrinsic::RunsCode),
    ("amdgcn.call.whole.wave", Intrinsic::RunsCode),
    // Markers, which become no call.
    ("objc.clang.arc", Intrinsic::Other),
    ("objc.arc.annotation", Intrinsic::Other),
    // A class may override `retain`, and `release` runs `dealloc`.
    ("objc", Intrinsic::RunsCode),
    ("vp", Intrinsic::Masked),
    ("coro.suspend", Intrinsic::CoroutineSuspend),
    ("dbg", Intrinsic::Debug),
];

const OWN_NAMES: &[(&str, Intrinsic)] = &[
    ("address", Intrinsic::Address),
    ("base", Intrinsic::Base),
    ("frame_roots", Intrinsic::FrameRoots),
    ("immediate", Intrinsic::Immediate),
    ("keep_alive", Intrinsic::KeepAlive),
];

fn find(table: &[(&str, Intrinsic)], name: &[u8]) -> Option<Intrinsic> {
    let is_stem = |stem: &str| matches!(name.strip_prefix(stem.as_bytes()), Some([] | [b'.', ..]));
    let known = table.iter().find(|(stem, _)| is_stem(stem));
    known.map(|&(_, intrinsic)| intrinsic)
}

impl Intrinsic {
    /// The intrinsic that a function of this name is.
    pub(crate) fn from_name(name: &[u8]) -> Option<Self> {
        match name.strip_prefix(b"llvm.") {
            Some(name) => Some(find(NAMES, name).unwrap_or(Self::Other)),
            None => find(OWN_NAMES, name.strip_prefix(b"tenure.")?),
        }
    }

    /// Whether a collection can happen inside it, unless the call is marked as a leaf.
    pub fn may_collect(self) -> bool {
        matches!(
            self,
            Self::Statepoint
                | Self::Deoptimize
                | Self::AtomicMemcpy
                | Self::AtomicMemmove
                | Self::RunsCode
                | Self::CoroutineSuspend
        )
    }
}
