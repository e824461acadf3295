//! The keys under `merge`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::hooks::{HookRole, set};
use crate::strategy::removable::{self, Removable};

/// How adjacent allocations become one reservation, and a placement for each object.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
#[non_exhaustive]
pub struct Merge {
    /// `ptr (i64 bytes)`: returns so many bytes of the heap, and may collect. Without it nothing is merged.
    #[serde(with = "removable")]
    #[schemars(with = "Removable")]
    pub reserve: Option<String>,
    /// The most bytes that one reservation has.
    pub limit: u32,
    /// The allocators that can be merged, by name.
    pub allocators: BTreeMap<String, AllocatorParts>,
}

impl Default for Merge {
    fn default() -> Self {
        Self {
            reserve: None,
            limit: 256,
            allocators: BTreeMap::new(),
        }
    }
}

/// What an allocator does, apart from finding room. Neither may collect.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
#[non_exhaustive]
pub struct AllocatorParts {
    /// `i64 (the allocator's arguments)`: the bytes that the object takes. Lowering runs its body.
    #[serde(with = "removable")]
    #[schemars(with = "Removable")]
    pub size: Option<String>,
    /// `ref (ptr at, the allocator's arguments)`: makes the object in reserved bytes.
    #[serde(with = "removable")]
    #[schemars(with = "Removable")]
    pub place: Option<String>,
}

impl Merge {
    pub(in crate::strategy) fn roles(
        &self,
    ) -> impl Iterator<Item = (&'static str, HookRole, &str)> {
        let used = self.allocators.values().filter(|_| self.reserve.is_some());
        let parts = used.flat_map(|it| {
            set([
                ("merge.allocators", HookRole::Size, &it.size),
                ("merge.allocators", HookRole::Place, &it.place),
            ])
        });
        set([("merge.reserve", HookRole::Reserve, &self.reserve)]).chain(parts)
    }
}
