//! The seam of safepoints: where code offers to stop, and how it enters native code.

use super::{Scope, StrategySpec};
use crate::Context;
use crate::diagnostic::Diagnostic;
use crate::ir::{Body, Builder, GlobalId};

/// Writes polls and transitions.
pub trait Safepoints: Sync {
    /// Where a function polls. Leaves, hooks and naked functions never do.
    fn polls(&self, context: &Context, function: GlobalId, spec: &StrategySpec) -> Polls;

    /// Writes one poll. The code may branch, and must have a call that may collect. To poll by a
    /// fault, make that call [`nounwind`](Builder::make_nounwind), and replace it in a pass after
    /// [`Stage::Roots`](super::Stage::Roots).
    fn emit_poll(&self, scope: &Scope, builder: &mut Builder) -> Result<(), Diagnostic>;

    /// The function whose calls are polls, if there is one. What it calls gets no polls.
    fn poll_hook<'a>(&self, _spec: &'a StrategySpec) -> Option<&'a str> {
        None
    }

    /// Changes the calls that leave managed code. It runs before any call is judged.
    fn add_transitions(&self, _scope: &Scope, _body: &mut Body) -> Result<(), Diagnostic> {
        Ok(())
    }
}

/// Where a function polls.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Polls {
    /// At its start.
    pub at_entry: bool,
    /// On every cycle.
    pub in_loops: bool,
    /// But not in a loop that provably makes at most this many trips.
    pub max_unpolled_trips: u32,
    /// Once on each path that may recurse without a poll. With `in_loops`, that bounds the wait for one.
    pub before_recursion: bool,
    /// A counted loop without calls polls once in this many trips, unless that is 0.
    pub strip_trips: u32,
    /// Whether the call of an allocator that may collect counts as a poll.
    pub by_allocating: bool,
}

impl Polls {
    /// Whether it polls anywhere.
    #[doc(hidden)]
    pub fn any(self) -> bool {
        self.at_entry || self.in_loops || self.before_recursion
    }
}
