//! Everything that changes IR: lowering, optimisation, linking and global DCE.

mod edit;
mod pass;

pub use pass::{Pass, Report};

/// The passes that `tenure opt --passes` knows, sorted by name.
pub fn builtin_passes() -> Vec<Box<dyn Pass>> {
    vec![]
}
