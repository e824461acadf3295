//! The keys under `poll`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::strategy::removable::{self, Removable};

/// Where compiled code offers to stop for a collection.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    default,
    deny_unknown_fields,
    expecting = "a table",
    rename_all = "kebab-case"
)]
#[non_exhaustive]
pub struct Poll {
    /// A `void` function that may collect. Without one there are no polls.
    #[serde(with = "removable")]
    #[schemars(with = "Removable")]
    pub hook: Option<String>,
    /// What the hook is given.
    pub arguments: Vec<PollArgument>,
    /// Where to poll.
    pub at: Vec<PollSite>,
    /// Whether to poll only in modules that define the hook.
    pub only_if_defined: bool,
    /// A loop that provably makes at most this many trips gets no poll.
    pub max_unpolled_trips: u32,
    /// A counted loop without calls polls once in this many trips. With 0 it polls on each.
    #[doc(hidden)]
    pub strip_trips: u32,
    /// Whether the call of an allocator that may collect counts as a poll.
    #[doc(hidden)]
    pub allocations: bool,
}

impl Default for Poll {
    fn default() -> Self {
        Self {
            hook: None,
            arguments: Vec::new(),
            at: vec![PollSite::Entry, PollSite::Loops],
            only_if_defined: false,
            max_unpolled_trips: 64,
            strip_trips: 1024,
            allocations: true,
        }
    }
}

/// One argument of the poll hook.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum PollArgument {
    /// The polling function's parameter at this position, counted from 0.
    Parameter(u32),
    /// Its parameter with this attribute, such as `swiftself`.
    Attribute(String),
    /// The address of this global.
    Global(String),
    /// This `i64`.
    Integer(i64),
}

/// A kind of place to poll.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum PollSite {
    /// Where a function may recurse without a poll. Without `loops`, at the start of each function.
    Entry,
    /// At the start of each function.
    #[doc(hidden)]
    EveryEntry,
    /// On every cycle.
    Loops,
}
