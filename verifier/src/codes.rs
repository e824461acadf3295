//! The stable names of the verifier's rules.

use tenure_core::diagnostic::Diagnostic;

/// A kind of finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Code {
    /// The name that [`Diagnostic::code`] holds.
    pub name: &'static str,
    /// What is wrong, in one line.
    pub summary: &'static str,
    /// Whether a user may switch it off. Such a rule errs on the safe side, and the passes can lower
    /// code that breaks it.
    pub allowable: bool,
}

impl Code {
    /// The entry of [`CODES`] with this name.
    pub fn find(name: &str) -> Option<&'static Self> {
        CODES.iter().find(|code| code.name == name)
    }

    pub(crate) fn error(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.name, message)
    }
}

macro_rules! codes {
    ($($constant:ident $name:literal allowable=$allowable:literal $summary:literal;)*) => {
        $(pub(crate) const $constant: Code = Code {
            name: $name,
            summary: $summary,
            allowable: $allowable,
        };)*

        /// Every code that the verifier reports. A strategy's own rules may add others.
        pub const CODES: &[Code] = &[$($constant),*];
    };
}

codes! {
    INVALID_GLOBAL "invalid-global" allowable=false
        "a function, variable or alias is declared in a way that LLVM rejects";
    INVALID_ATTRIBUTE "invalid-attribute" allowable=false
        "an attribute does not fit its type, its owner or another attribute";
    INVALID_CONSTANT "invalid-constant" allowable=false
        "a constant is not a value of its type, or names what it may not";
    INVALID_METADATA "invalid-metadata" allowable=false
        "metadata that LLVM reads is misplaced or has the wrong operands";
    INVALID_LAYOUT "invalid-layout" allowable=false
        "the data layout is malformed";
    UNKNOWN_KEYWORD "unknown-keyword" allowable=true
        "no LLVM from 15 to 22 knows this keyword in this place";
    INVALID_BLOCK "invalid-block" allowable=false
        "a block lacks a terminator, goes on after one, or branches where it may not";
    INVALID_OPERAND "invalid-operand" allowable=false
        "an instruction has operands or a result of the wrong number or type";
    INVALID_PHI "invalid-phi" allowable=false
        "a phi is misplaced, or does not have one value for each edge into its block";
    INVALID_CALL "invalid-call" allowable=false
        "a call does not fit its function type, its bundles or its tail marker";
    INVALID_PAD "invalid-pad" allowable=false
        "an exception pad is misplaced, or is reached other than by unwinding";
    UNDOMINATED_USE "undominated-use" allowable=false
        "a value is used on a path that does not define it";
    INVALID_STATEPOINT "invalid-statepoint" allowable=false
        "a statepoint has malformed operands";
    INVALID_RELOCATE "invalid-relocate" allowable=false
        "a gc.relocate has the wrong token, index or type";
    INVALID_RESULT "invalid-result" allowable=false
        "a gc.result has the wrong token or type";
    INVALID_GCROOT "invalid-gcroot" allowable=false
        "llvm.gcroot is not given an alloca and constant metadata";
    MISSING_GC "missing-gc" allowable=false
        "a GC intrinsic is used in a function that has no gc clause";

    UNKNOWN_STRATEGY "unknown-strategy" allowable=false
        "a function names a strategy that is not registered";
    UNKNOWN_FORMAT "unknown-format" allowable=false
        "a function was lowered to a format that this release does not know";
    UNSUPPORTED_TARGET "unsupported-target" allowable=false
        "the strategy needs statepoints, and llc has none for the target";
    FOREIGN_INTRINSIC "foreign-intrinsic" allowable=false
        "a GC intrinsic does not fit the way that the strategy finds roots";
    LATE_GCROOT "late-gcroot" allowable=true
        "llvm.gcroot is called outside the entry block";
    HOOK_SIGNATURE "hook-signature" allowable=false
        "a barrier, poll or allocator has the wrong type";
    BARRIER_MAY_COLLECT "barrier-may-collect" allowable=false
        "a barrier makes a call that may collect";
    LEAF_MAY_COLLECT "leaf-may-collect" allowable=true
        "a function declared as a leaf makes a call that may collect";
    UNSPLIT_COROUTINE "unsplit-coroutine" allowable=false
        "a managed coroutine is of a kind that cannot be lowered";
    VARIADIC_REFERENCE "variadic-reference" allowable=false
        "a reference is a variadic argument of a call that may collect";

    UNMANAGED_FUNCTION "unmanaged-function" allowable=true
        "a function without gc holds a reference across a call that may collect";
    HIDDEN_REFERENCE "hidden-reference" allowable=true
        "an address crosses a safepoint as a number or a raw pointer, and is then used as an address";
    INTERIOR_POINTER "interior-pointer" allowable=true
        "a pointer into the middle of an object is returned, passed or stored";
    LIVE_ACROSS_SETJMP "live-across-setjmp" allowable=true
        "a reference is live across a call that returns twice";

    STALE_REFERENCE "stale-reference" allowable=false
        "a reference is used after a safepoint that did not update it";
    STALE_COMPARISON "stale-comparison" allowable=false
        "a comparison mixes addresses from before and after a safepoint";
    STALE_TOKEN "stale-token" allowable=false
        "a gc.relocate or gc.result names a statepoint that is not the latest";
    WRONG_BASE "wrong-base" allowable=false
        "a gc.relocate names a base that is not the start of its pointer's object";
    UNWRAPPED_CALL "unwrapped-call" allowable=false
        "a call that may collect is not a statepoint, and references are live across it";
    UNREPORTED_SLOT "unreported-slot" allowable=false
        "a reference is read from stack memory that a safepoint did not report";
    UNINITIALIZED_ROOT "uninitialized-root" allowable=false
        "stack memory is reported to the collector before anything is stored in it";
    EXPIRED_ROOT "expired-root" allowable=false
        "stack memory is reported to the collector outside its lifetime";
    INVALID_ROOTS "invalid-roots" allowable=false
        "the runs of a statepoint or a shadow frame are malformed, or a frame outlives its function";
}
