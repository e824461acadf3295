//! A strategy as plain data: the keys of `tenure.toml`.

mod barriers;
mod bits;
mod hooks;
mod merge;
mod patterns;
mod poll;
mod space;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::barriers::{Barriers, Elision};
pub use self::hooks::{HookRole, Native, OffHeap};
use self::hooks::{Pins, set};
use self::merge::Merge;
pub use self::patterns::NamePatterns;
pub use self::poll::{Poll, PollArgument, PollSite};
pub use self::space::{Compressed, Keeper, Space};
use super::Roots;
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
    /// More about some address spaces, by number.
    #[serde(with = "space::by_number", skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(with = "BTreeMap<u32, Space>")]
    pub space: BTreeMap<u32, Space>,
    /// Who keeps the arguments of a call alive. `caller` needs `moving = false`.
    pub arguments_kept_by: Keeper,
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
    /// How adjacent allocations become one.
    #[doc(hidden)]
    pub merge: Merge,
    /// Under `statepoint` roots, whether a function gets relocates even where slots are cheaper.
    pub prefer_relocates: bool,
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
    /// What runs around calls that leave managed code.
    pub native: Native,
    /// How the collector learns of references outside the heap and the stack, as in a coroutine's frame.
    pub off_heap: OffHeap,
    /// The collector's functions that keep an object in its place.
    #[doc(hidden)]
    pub pins: Pins,
}

impl Default for StrategySpec {
    fn default() -> Self {
        Self {
            address_spaces: Vec::new(),
            unmanaged_spaces: Vec::new(),
            space: BTreeMap::new(),
            arguments_kept_by: Keeper::Callee,
            roots: Roots::default(),
            moving: true,
            interior_pointers: InteriorPointers::Deny,
            leaf: NamePatterns::default(),
            infer_leaves: true,
            allocators: Vec::new(),
            merge: Merge::default(),
            prefer_relocates: false,
            relocate_limit: 64,
            table_format: TableFormat::Erlang,
            library_text: None,
            poll: Poll::default(),
            barriers: Barriers::default(),
            native: Native::default(),
            off_heap: OffHeap::default(),
            pins: Pins::default(),
        }
    }
}

impl StrategySpec {
    /// Whether `leaf` lists this function, or it is a hook that may not collect.
    #[doc(hidden)]
    pub fn lists_as_leaf(&self, name: &[u8]) -> bool {
        let hooks = self.barriers.roles().chain(self.off_heap.roles());
        let parts = self.merge.roles().filter(|it| it.1 != HookRole::Reserve);
        let mut hooks = (hooks.chain(parts).map(|it| it.2)).chain(self.pins.unpin.as_deref());
        self.leaf.matches(name) || hooks.any(|hook| hook.as_bytes() == name)
    }

    /// The names of all the functions that lowering may call.
    #[doc(hidden)]
    pub fn hooks(&self) -> impl Iterator<Item = &str> {
        self.roles().map(|(.., hook)| hook)
    }

    /// The same, each with its key and the way in which it is called.
    #[doc(hidden)]
    pub fn roles(&self) -> impl Iterator<Item = (&'static str, HookRole, &str)> {
        let poll = match self.poll.arguments.is_empty() {
            true => HookRole::Plain,
            false => HookRole::WithArguments,
        };
        let others = set([
            ("poll.hook", poll, &self.poll.hook),
            ("native.enter", HookRole::Plain, &self.native.enter),
            ("native.leave", HookRole::Plain, &self.native.leave),
            ("pins.pin", HookRole::Pin, &self.pins.pin),
            ("pins.unpin", HookRole::Unpin, &self.pins.unpin),
        ]);
        let allocators = self.allocators.iter();
        let allocators = allocators.map(|hook| ("allocators", HookRole::Allocator, &**hook));
        let others = others
            .chain(self.off_heap.roles())
            .chain(self.merge.roles());
        self.barriers.roles().chain(others).chain(allocators)
    }

    pub(super) fn is_derived_space(&self, space: u32) -> bool {
        self.space.get(&space).is_some_and(|it| it.derived)
    }

    /// Whether a reference in this space can be a root as it is.
    #[doc(hidden)]
    pub fn is_whole_space(&self, space: u32) -> bool {
        (self.space.get(&space)).is_none_or(|it| !it.derived && it.compressed.is_none())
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
