//! Analyses that the verifier and the passes share.

mod cfg;
mod data_layout;
mod dominators;
mod groups;
mod stack_memory;
mod target;
mod target_layouts;

pub use cfg::Cfg;
pub use data_layout::DataLayout;
pub use dominators::Dominators;
pub use groups::Groups;
pub use stack_memory::{Conflict, Run, StackMemory, StackObject};
pub use target::{Architecture, Target};
