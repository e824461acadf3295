//! SSA construction, shared by the promotion of stack slots and by relocation.

mod forwarding;
mod live_ins;
mod renamer;

pub(in crate::lower) use forwarding::Forwarding;
pub(in crate::lower) use live_ins::{Mentions, Variable};
pub(in crate::lower) use renamer::Renamer;
