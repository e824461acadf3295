//! The keys under `barriers`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::hooks::{HookRole, set};
use crate::strategy::removable::{self, Removable};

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

    pub(super) fn roles(&self) -> impl Iterator<Item = (&'static str, HookRole, &str)> {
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
