//! Analyses that the verifier and the passes share.

mod cfg;
mod dominators;
mod groups;

pub use cfg::Cfg;
pub use dominators::Dominators;
pub use groups::Groups;
