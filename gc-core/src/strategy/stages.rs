//! The seam of stages: a plugin's own passes, between tenure's.

use crate::ir::{Inst, Value};

/// A stage of lowering.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Stage {
    /// Each reference is a value of its own, or lies in memory.
    Prepare,
    /// Polls are placed, and each call says whether it is a safepoint.
    Plan,
    /// The plan is found legal, and barriers and hooks are in.
    Emit,
    /// Only bases are live across safepoints, and the collector can find them.
    Roots,
}

impl Stage {
    /// Every stage, in order.
    #[doc(hidden)]
    pub const ALL: [Self; 4] = [Self::Prepare, Self::Plan, Self::Emit, Self::Roots];

    /// Its name in logs and dumps.
    #[doc(hidden)]
    pub fn name(self) -> &'static str {
        match self {
            Self::Prepare => "prepare",
            Self::Plan => "plan",
            Self::Emit => "emit",
            Self::Roots => "roots",
        }
    }
}

/// When a plugin's pass runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    /// Just before a stage.
    Before(Stage),
    /// Just after it.
    After(Stage),
}

/// What is known of a function as it was when a plugin's pass began.
pub trait Facts {
    /// The references that are live during a call that may collect.
    fn live_across(&self, safepoint: Inst) -> Vec<Value>;

    /// The base of a reference, if one value of the function is that on every path.
    fn base_of(&self, reference: Value) -> Option<Value>;
}
