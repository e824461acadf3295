//! The strategies that a context can instantiate, by name.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Unbounded};

use super::recipe::Recipe;
use super::{GcStrategy, Plugin, Registration, StrategySpec};
use crate::diagnostic::{Diagnostic, excerpt, near_matches};

/// Why a strategy could not be had.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StrategyError {
    /// Nothing is registered under this name.
    #[error("unknown strategy `{name}`{}", suggestion(similar))]
    #[non_exhaustive]
    Unknown {
        /// The name.
        name: String,
        /// Registered names that resemble it, best first.
        similar: Vec<String>,
    },
    /// The [`GcName`](super::GcName) came from another context.
    #[error("the name of this strategy belongs to another context")]
    ForeignName,
    /// Something is registered under this name already.
    #[error("two strategies are called `{0}`")]
    Duplicate(String),
    /// The strategy contradicts itself, or its plugin refuses its options.
    #[error("strategy `{name}` is invalid: {reason}")]
    #[non_exhaustive]
    Invalid {
        /// Its name.
        name: String,
        /// What is wrong.
        reason: String,
    },
}

fn suggestion(similar: &[String]) -> String {
    match similar {
        [] => String::new(),
        names => format!("; did you mean `{}`?", names.join("` or `")),
    }
}

impl StrategyError {
    /// The error as a finding that has no place yet.
    pub fn to_diagnostic(&self) -> Diagnostic {
        match self {
            Self::Unknown { .. } => Diagnostic::error("unknown-strategy", self.to_string()).help(
                "define it in tenure.toml, or pick one that `tenure strategies` lists; if it is a \
                 Rust plugin, write `use plugin as _;`, or the linker drops its crate",
            ),
            _ => Diagnostic::error("invalid-strategy", self.to_string()),
        }
    }

    fn invalid(name: &str, reason: String) -> Self {
        let name = excerpt(name.as_bytes());
        Self::Invalid { name, reason }
    }
}

/// Strategies by name, sorted. The default has none.
#[derive(Debug, Clone, Default)]
pub struct Registry(pub(super) BTreeMap<String, Recipe>);

impl Registry {
    /// Every plugin that the program has registered with [`register_plugin!`](crate::register_plugin).
    pub fn linked() -> Result<Self, StrategyError> {
        let mut registry = Self::default();
        for &plugin in inventory::iter::<Registration> {
            registry.add_registration(plugin)?;
        }
        Ok(registry)
    }

    /// Adds a plugin, whether or not it is registered at link time.
    pub fn add_plugin<P: Plugin>(&mut self) -> Result<(), StrategyError> {
        self.add_registration(Registration::of::<P>())
    }

    /// Adds a strategy that is only data.
    pub fn add_spec(&mut self, name: &str, spec: StrategySpec) -> Result<(), StrategyError> {
        self.add(name, Ok(Recipe::of_spec(spec)))
    }

    fn add_registration(&mut self, plugin: Registration) -> Result<(), StrategyError> {
        self.add(plugin.name, Recipe::of_plugin(plugin))
    }

    fn add(&mut self, name: &str, recipe: Result<Recipe, String>) -> Result<(), StrategyError> {
        if self.0.contains_key(name) {
            return Err(StrategyError::Duplicate(name.to_owned()));
        }
        let recipe = recipe.map_err(|reason| StrategyError::invalid(name, reason))?;
        self.0.insert(name.to_owned(), recipe);
        Ok(())
    }

    /// The names of its strategies, sorted.
    #[doc(hidden)]
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// What is known of a strategy before it is instantiated.
    #[doc(hidden)]
    pub fn recipe(&self, name: impl AsRef<[u8]>) -> Result<&Recipe, StrategyError> {
        let name = name.as_ref();
        let found = str::from_utf8(name).ok().and_then(|name| self.0.get(name));
        found.ok_or_else(|| unknown(name, neighbours(&self.0, &String::from_utf8_lossy(name))))
    }

    /// A `tenure.toml` that spells out every key of a strategy. It needs no other file.
    #[doc(hidden)]
    pub fn to_toml(&self, name: &str) -> Result<String, StrategyError> {
        let text = self.recipe(name)?.to_toml(name);
        text.map_err(|reason| StrategyError::invalid(name, reason))
    }

    pub(super) fn instantiate(&self, name: &[u8]) -> Result<Box<dyn GcStrategy>, StrategyError> {
        let strategy = self.recipe(name)?.instantiate();
        strategy.map_err(|reason| StrategyError::invalid(&String::from_utf8_lossy(name), reason))
    }
}

/// The names on either side of `name`. To compare each of many unknown names with all of many known
/// ones would be quadratic.
pub(super) fn neighbours<'a, K: Borrow<str> + Ord, V>(
    known: &'a BTreeMap<K, V>,
    name: &str,
) -> impl Iterator<Item = &'a str> + use<'a, K, V> {
    const ON_EACH_SIDE: usize = 32;
    let before = known.range::<str, _>((Unbounded, Excluded(name))).rev();
    let after = known.range::<str, _>((Excluded(name), Unbounded));
    let near = before.take(ON_EACH_SIDE).chain(after.take(ON_EACH_SIDE));
    near.map(|(name, _)| name.borrow())
}

pub(super) fn unknown<'a>(name: &[u8], known: impl Iterator<Item = &'a str>) -> StrategyError {
    let name = excerpt(name);
    let similar = near_matches(&name, known);
    StrategyError::Unknown {
        similar: similar.into_iter().map(str::to_owned).collect(),
        name,
    }
}
