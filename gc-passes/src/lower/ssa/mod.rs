//! SSA construction, shared by the promotion of stack slots and by relocation.

mod forwarding;
mod live_ins;
mod renamer;

pub(super) use forwarding::Forwarding;
pub(super) use live_ins::{Mentions, Variable};
pub(super) use renamer::Renamer;
