//! Everything that changes IR: lowering, optimisation, linking and global DCE.

mod calls;
mod dce;
mod edit;
mod fold_relocates;
mod inline;
mod link;
mod lower;
mod pass;

pub use dce::{Collection, CollectionStats, Collector, GlobalDce, Summary};
pub use link::Linker;
pub use lower::{FormCheck, Lowering, Rehearsal, explain, protect};
pub use pass::{Pass, Report};

/// The passes that `tenure opt --passes` knows, sorted by name.
pub fn builtin_passes() -> Vec<Box<dyn Pass>> {
    vec![
        Box::new(lower::ElideBarriers),
        Box::new(fold_relocates::FoldRelocates),
        Box::new(GlobalDce),
        Box::new(lower::plan::InferLeaves),
        Box::new(inline::Inline),
    ]
}
