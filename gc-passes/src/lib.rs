//! What changes the code of functions: lowering and optimisation.

mod calls;
mod edit;
mod fold_relocates;
mod inline;
mod lower;

use tenure_core::pass::{Pass, Report};

pub use inline::inline_base_cases;
pub use lower::{FormCheck, Lowering, Rehearsal, StackMapFate, explain, keep_coroutines, protect};

/// The codes of the errors that only lowering gives, and that users may allow.
pub const ALLOWABLE_ERRORS: &[&str] = &[
    "copy-without-barrier",
    "pinned-without-barrier",
    "unlisted-global",
    "unlisted-space",
    "unregistered-memory",
    "untyped-copy",
    "use-after-unpin",
];

/// The passes that can run by themselves.
pub fn standalone_passes() -> Vec<Box<dyn Pass>> {
    vec![
        Box::new(lower::ElideBarriers),
        Box::new(fold_relocates::FoldRelocates),
        Box::new(lower::plan::InferLeaves),
        Box::new(inline::Inline),
    ]
}
