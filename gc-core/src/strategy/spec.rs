//! A strategy as plain data: the keys of `tenure.toml`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use super::removable::{self, Removable};

/// What a collector needs, as data.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    default,
    deny_unknown_fields,
    expecting = "a table",
    rename_all = "kebab-case"
)]
#[non_exhaustive]
pub struct StrategySpec {
    /// Pointers in these address spaces are references. With none, only `llvm.gcroot` makes a root.
    pub address_spaces: Vec<u32>,
    /// Pointers in these address spaces are no references, and may be live across a safepoint.
    pub unmanaged_spaces: Vec<u32>,
    /// Where the collector finds references at a safepoint.
    pub roots: Roots,
    /// Whether a collection can move objects.
    pub moving: bool,
    /// What happens when a pointer into the middle of an object leaves its function.
    pub interior_pointers: InteriorPointers,
    /// Functions that never collect. `*` and `?` are wildcards.
    pub leaf: NamePatterns,
    /// Whether calls of functions that are proved never to collect become leaves.
    pub infer_leaves: bool,
    /// Functions that return a new, zeroed object.
    pub allocators: Vec<String>,
    /// Under `statepoint` roots, a function that needs more relocates than this for each of its
    /// safepoints, on average, uses stack slots.
    pub relocate_limit: u32,
    /// Under `gcroot` roots, the table that `llc` prints.
    pub table_format: TableFormat,
    /// The bodies of hooks, as LLVM assembly.
    #[serde(with = "removable")]
    #[schemars(with = "Removable")]
    pub library_text: Option<String>,
    /// Where compiled code offers to stop for a collection.
    pub poll: Poll,
    /// What runs when a reference enters or leaves the heap.
    pub barriers: Barriers,
}

impl Default for StrategySpec {
    fn default() -> Self {
        Self {
            address_spaces: Vec::new(),
            unmanaged_spaces: Vec::new(),
            roots: Roots::Statepoint,
            moving: true,
            interior_pointers: InteriorPointers::Deny,
            leaf: NamePatterns::default(),
            infer_leaves: true,
            allocators: Vec::new(),
            relocate_limit: 64,
            table_format: TableFormat::Erlang,
            library_text: None,
            poll: Poll::default(),
            barriers: Barriers::default(),
        }
    }
}

impl StrategySpec {
    /// Whether `leaf` lists this function, or it is a barrier.
    pub fn lists_as_leaf(&self, name: &[u8]) -> bool {
        self.leaf.matches(name) || self.barriers.hooks().any(|hook| hook.as_bytes() == name)
    }

    /// The names of its barriers, poll and allocators.
    pub fn hooks(&self) -> impl Iterator<Item = &str> {
        let others = self.poll.hook.iter().chain(&self.allocators);
        self.barriers.hooks().chain(others.map(String::as_str))
    }
}

/// Where the collector finds references at a safepoint.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Roots {
    /// In SSA values with `gc.relocate`.
    Statepoint,
    /// In one frame array, which each statepoint reports as a run.
    StackSlots,
    /// In frames linked from `llvm_gc_root_chain`.
    ShadowStack,
    /// In `llvm.gcroot` slots, whose tables `llc` prints.
    Gcroot,
    /// Wherever they are: the collector is conservative.
    None,
}

impl Roots {
    /// Whether safepoints become statepoints.
    pub fn uses_statepoints(self) -> bool {
        matches!(self, Self::Statepoint | Self::StackSlots)
    }
}

/// The table that `llc` prints for `llvm.gcroot` slots.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum TableFormat {
    /// The section `.note.gc`.
    Erlang,
    /// A `caml...__frametable`.
    Ocaml,
}

/// What happens when a pointer that may be interior is returned, passed or stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum InteriorPointers {
    /// It is an error.
    Deny,
    /// It is a warning.
    Warn,
    /// Nothing: the collector finds bases itself.
    Allow,
}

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
    /// A `void ()` function that may collect. Without one there are no polls.
    #[serde(with = "removable")]
    #[schemars(with = "Removable")]
    pub hook: Option<String>,
    /// Where to poll.
    pub at: Vec<PollSite>,
    /// Whether to poll only in modules that define the hook.
    pub only_if_defined: bool,
    /// A loop that provably makes at most this many trips gets no poll.
    pub max_unpolled_trips: u32,
}

impl Default for Poll {
    fn default() -> Self {
        Self {
            hook: None,
            at: vec![PollSite::Entry, PollSite::Loops],
            only_if_defined: false,
            max_unpolled_trips: 64,
        }
    }
}

/// A kind of place to poll.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum PollSite {
    /// At the start of each function.
    Entry,
    /// On every cycle.
    Loops,
}

/// Hooks that run when a reference enters or leaves the heap. None may collect.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    default,
    deny_unknown_fields,
    expecting = "a table",
    rename_all = "kebab-case"
)]
#[non_exhaustive]
pub struct Barriers {
    /// `void (object, slot, value)`: the value is about to be stored.
    #[serde(with = "removable")]
    #[schemars(with = "Removable")]
    pub pre_write: Option<String>,
    /// `void (object, slot, value)`: the value was stored.
    #[serde(with = "removable")]
    #[schemars(with = "Removable")]
    pub post_write: Option<String>,
    /// `ref (object, slot, value)`: the value was loaded; returns the reference to use.
    #[serde(with = "removable")]
    #[schemars(with = "Removable")]
    pub read: Option<String>,
    /// `void (object, destination, i64 bytes)`: `memcpy`, `memmove` or `memset` is about to
    /// overwrite these bytes of the object.
    #[serde(with = "removable")]
    #[schemars(with = "Removable")]
    pub copy: Option<String>,
    /// When write barriers may be dropped.
    pub elide: Vec<Elision>,
}

impl Barriers {
    /// The names of the hooks that are set.
    pub fn hooks(&self) -> impl Iterator<Item = &str> {
        let hooks = [&self.pre_write, &self.post_write, &self.read, &self.copy];
        hooks.into_iter().filter_map(Option::as_deref)
    }
}

/// A reason to drop write barriers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Elision {
    /// No safepoint lies between the object's allocation and the store: drops both barriers.
    FreshObject,
    /// The stored value is null: drops the post-write barrier.
    NullValue,
}

/// Function names, in which `*` and `?` are wildcards.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub struct NamePatterns(Vec<WildMatch>);

impl NamePatterns {
    /// Whether any pattern matches.
    pub fn matches(&self, name: &[u8]) -> bool {
        self.0
            .iter()
            .any(|pattern| pattern.matches(&String::from_utf8_lossy(name)))
    }
}

impl From<Vec<String>> for NamePatterns {
    fn from(patterns: Vec<String>) -> Self {
        Self(
            patterns
                .iter()
                .map(|pattern| WildMatch::new(pattern))
                .collect(),
        )
    }
}

impl From<NamePatterns> for Vec<String> {
    fn from(patterns: NamePatterns) -> Self {
        patterns.0.iter().map(WildMatch::to_string).collect()
    }
}
