//! When a long-lived context is collected: the `[collection]` table of `tenure.toml`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Kind, Kinds};

/// When a periodic collection runs, and what it frees.
///
/// A context's size is the number of its globals, constants, nodes, attribute lists and types. A
/// collection is due when that has grown, since the last one, by both the minimum and the percentage.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(
    default,
    deny_unknown_fields,
    rename_all = "kebab-case",
    expecting = "a table"
)]
#[non_exhaustive]
pub struct CollectionPolicy {
    /// Whether growth triggers collections.
    pub enabled: bool,
    /// How many globals, constants, nodes and so on must be added before the next collection.
    pub min_growth: usize,
    /// The same, as a percentage of those that survived the last collection.
    pub growth_percent: usize,
    /// Whether to remove dead globals.
    pub globals: bool,
    /// What else to free.
    #[schemars(with = "Vec<Kind>")]
    pub release: Kinds,
}

impl Default for CollectionPolicy {
    fn default() -> Self {
        Self {
            enabled: true,
            min_growth: 20_000,
            growth_percent: 100,
            globals: true,
            // Programs hold on to types as a matter of course, so freeing them is opt-in.
            release: Kinds::ALL.without(Kind::Types),
        }
    }
}
