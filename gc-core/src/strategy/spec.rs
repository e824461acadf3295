//! A strategy as plain data: the keys of `tenure.toml`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use super::Roots;
use super::encodings::{self, Bits, Compressed};
use super::merge::Merge;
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
    #[serde(with = "by_number", skip_serializing_if = "BTreeMap::is_empty")]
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

/// How a hook is called. One function can fill several keys only if they call it alike.
#[doc(hidden)]
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HookRole {
    Plain,
    WithArguments,
    Write,
    Read,
    Load,
    CompareExchange,
    Copy,
    CopyFrom,
    Allocator,
    AddRoots,
    RemoveRoots,
    Pin,
    Unpin,
    Reserve,
    Size,
    Place,
}

pub(super) fn set<'a, const N: usize>(
    keys: [(&'static str, HookRole, &'a Option<String>); N],
) -> impl Iterator<Item = (&'static str, HookRole, &'a str)> {
    (keys.into_iter()).filter_map(|(key, role, hook)| Some((key, role, hook.as_deref()?)))
}

/// TOML has only strings for keys.
mod by_number {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    use super::{BTreeMap, Space};

    pub(super) fn serialize<S: Serializer>(
        all: &BTreeMap<u32, Space>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        to.collect_map(
            all.iter()
                .map(|(number, space)| (number.to_string(), space)),
        )
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<BTreeMap<u32, Space>, D::Error> {
        let numbered = |(key, space): (String, Space)| match key.parse::<u32>() {
            Ok(number) if number.to_string() == key => Ok((number, space)),
            _ => Err(Error::custom(
                "expected the number of an address space, as in `space.11`",
            )),
        };
        BTreeMap::<String, Space>::deserialize(from)?
            .into_iter()
            .map(numbered)
            .collect()
    }
}

/// What the references of one address space are like.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    default,
    deny_unknown_fields,
    expecting = "a table",
    rename_all = "kebab-case"
)]
#[non_exhaustive]
pub struct Space {
    /// The bits that are no part of the address.
    #[serde(with = "encodings::one")]
    #[serde(skip_serializing_if = "encodings::one::is_empty")]
    #[schemars(with = "Bits")]
    pub tag_mask: u64,
    /// If there are any, a value with another tag is an immediate.
    #[serde(with = "encodings::many", skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<Bits>")]
    pub pointer_tags: Vec<u64>,
    /// A value with one of these bits set is an immediate.
    #[serde(with = "encodings::one")]
    #[serde(skip_serializing_if = "encodings::one::is_empty")]
    #[schemars(with = "Bits")]
    pub immediate_bits: u64,
    /// They have 32 bits, and a cast to another space expands them.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Compressed")]
    pub compressed: Option<Compressed>,
    /// They are never roots: each belongs to a reference of another space.
    pub derived: bool,
    /// Overrules the strategy's `arguments-kept-by` for this space.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Keeper")]
    pub arguments_kept_by: Option<Keeper>,
}

/// Who keeps the arguments of a call alive.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Keeper {
    /// The callee, for as long as it needs them.
    Callee,
    /// The caller, until the call returns. Parameters then need no roots.
    Caller,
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

/// Hooks around the calls that leave managed code.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    default,
    deny_unknown_fields,
    expecting = "a table",
    rename_all = "kebab-case"
)]
#[non_exhaustive]
pub struct Native {
    /// The native functions, besides those with the attribute `"tenure-native"`. `*` and `?` are wildcards.
    pub functions: NamePatterns,
    /// `void ()`: one is about to be called.
    #[serde(with = "removable")]
    #[schemars(with = "Removable")]
    pub enter: Option<String>,
    /// `void ()`: it has returned or thrown.
    #[serde(with = "removable")]
    #[schemars(with = "Removable")]
    pub leave: Option<String>,
}

/// Hooks that show the collector references outside the heap and the stack. Neither may collect or throw.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
#[non_exhaustive]
pub struct OffHeap {
    /// `void (ptr first, i64 count, i64 stride)`: so many references, that far apart, are roots from now on.
    #[serde(with = "removable")]
    #[schemars(with = "Removable")]
    pub add: Option<String>,
    /// `void (ptr first)`: those that were added with this address no longer are.
    #[serde(with = "removable")]
    #[schemars(with = "Removable")]
    pub remove: Option<String>,
}

impl OffHeap {
    fn roles(&self) -> impl Iterator<Item = (&'static str, HookRole, &str)> {
        set([
            ("off-heap.add", HookRole::AddRoots, &self.add),
            ("off-heap.remove", HookRole::RemoveRoots, &self.remove),
        ])
    }
}

/// The collector's functions that keep an object in its place. Pins are counted.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
#[non_exhaustive]
pub struct Pins {
    /// `ptr (ref object)`: keeps the object alive and in its place, and returns its address. It may collect.
    #[serde(with = "removable")]
    #[schemars(with = "Removable")]
    pub pin: Option<String>,
    /// `void (ptr address)`: undoes one pin. It may not collect.
    #[serde(with = "removable")]
    #[schemars(with = "Removable")]
    pub unpin: Option<String>,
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
    /// `void (object, destination, source object, source, i64 bytes)`: the same, with the source. That
    /// is null for `memset`, and its object is null outside the heap.
    #[serde(with = "removable")]
    #[schemars(with = "Removable")]
    pub copy_from: Option<String>,
    /// `ref (object, slot)`: does a load, in its place.
    #[serde(with = "removable")]
    #[schemars(with = "Removable")]
    pub load: Option<String>,
    /// `void (object, slot, value)`: does a store, in its place.
    #[serde(with = "removable")]
    #[schemars(with = "Removable")]
    pub store: Option<String>,
    /// `ref (object, slot, value)`: does an exchange, in its place, and returns the old reference.
    #[serde(with = "removable")]
    #[schemars(with = "Removable")]
    pub exchange: Option<String>,
    /// `ref (object, slot, expected, new)`: does a compare-exchange, in its place, and returns what it found.
    #[serde(with = "removable")]
    #[schemars(with = "Removable")]
    pub compare_exchange: Option<String>,
    /// Whether the hooks also run, with a null object, for globals and wherever a raw pointer may lead.
    pub globals: bool,
    /// When write barriers may be dropped.
    pub elide: Vec<Elision>,
}

impl Barriers {
    /// The names of the hooks that are set.
    #[doc(hidden)]
    pub fn hooks(&self) -> impl Iterator<Item = &str> {
        self.roles().map(|(.., hook)| hook)
    }

    fn roles(&self) -> impl Iterator<Item = (&'static str, HookRole, &str)> {
        set([
            ("barriers.pre-write", HookRole::Write, &self.pre_write),
            ("barriers.post-write", HookRole::Write, &self.post_write),
            ("barriers.read", HookRole::Read, &self.read),
            ("barriers.copy", HookRole::Copy, &self.copy),
            ("barriers.copy-from", HookRole::CopyFrom, &self.copy_from),
            ("barriers.load", HookRole::Load, &self.load),
            ("barriers.store", HookRole::Write, &self.store),
            ("barriers.exchange", HookRole::Read, &self.exchange),
            (
                "barriers.compare-exchange",
                HookRole::CompareExchange,
                &self.compare_exchange,
            ),
        ])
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
    /// No safepoint lies between an earlier store into the object and this one: drops both barriers.
    /// They must stand for the whole object, whatever the slot and the value.
    #[doc(hidden)]
    RepeatedObject,
    /// The stored value is an immediate: drops the post-write barrier, with no need to ask for it.
    #[serde(skip)]
    Immediate,
}

/// Function names, in which `*` and `?` are wildcards.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub struct NamePatterns(Vec<WildMatch>);

impl NamePatterns {
    /// Whether any pattern matches.
    #[doc(hidden)]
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
