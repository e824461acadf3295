//! The roles of hooks, and the keys under `native`, `off-heap` and `pins`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::NamePatterns;
use crate::strategy::removable::{self, Removable};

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

/// Those of the keys that name a hook.
pub(super) fn set<'a, const N: usize>(
    keys: [(&'static str, HookRole, &'a Option<String>); N],
) -> impl Iterator<Item = (&'static str, HookRole, &'a str)> {
    (keys.into_iter()).filter_map(|(key, role, hook)| Some((key, role, hook.as_deref()?)))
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
    pub(super) fn roles(&self) -> impl Iterator<Item = (&'static str, HookRole, &str)> {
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
