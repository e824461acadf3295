//! Passes over a whole module, the linker, and the collector of unused IR.

pub use tenure_core::pass::{Pass, Report};
pub use tenure_link::{Collection, CollectionStats, Collector, GlobalDce, Linker, Summary};

/// The passes that `tenure opt --passes` knows, sorted by name.
#[doc(hidden)]
pub fn builtin_passes() -> Vec<Box<dyn Pass>> {
    let mut passes = tenure_passes::standalone_passes();
    passes.push(Box::new(GlobalDce));
    passes.sort_by_key(|pass| pass.name());
    passes
}
