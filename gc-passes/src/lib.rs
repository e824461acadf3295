//! Everything that changes IR: lowering, optimisation, linking and global DCE.

mod calls;
mod edit;
mod fold_relocates;
mod inline;
mod leaves;
mod pass;
mod polls;

pub use pass::{Pass, Report};

/// The passes that `tenure opt --passes` knows, sorted by name.
pub fn builtin_passes() -> Vec<Box<dyn Pass>> {
    vec![
        Box::new(fold_relocates::FoldRelocates),
        Box::new(leaves::InferLeaves),
        Box::new(inline::Inline),
    ]
}
