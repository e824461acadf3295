//! Analyses that the verifier and the passes share.

mod call_graph;
mod cfg;
#[doc(hidden)]
pub mod coroutine;
mod data_layout;
mod definitions;
mod dominators;
mod groups;
#[doc(hidden)]
pub mod known_shapes;
mod own_spaces;
mod stack_memory;
mod target;
mod target_layouts;

pub use call_graph::CallGraph;
pub use cfg::Cfg;
pub use data_layout::DataLayout;
pub use dominators::Dominators;
pub use groups::Groups;
pub use stack_memory::variables::{GlobalRoots, Unlistable};
pub use stack_memory::{Callees, Conflict, Run, StackMemory, StackObject, Stray};
pub use target::{Architecture, Target};
