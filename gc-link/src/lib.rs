//! What joins modules and drops their unused globals: linking and global DCE.

mod dce;
mod link;

pub use dce::{Collection, CollectionStats, Collector, GlobalDce, Summary};
pub use link::Linker;

/// The codes of this crate's warnings, which users may allow or deny.
pub const WARNINGS: &[&str] = &[
    "flag-clash",
    "layout-clash",
    "triple-clash",
    "unknown-hooks",
];
