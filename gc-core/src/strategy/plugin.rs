//! Strategies written in Rust, and their registration at link time.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toml::Table;

use super::{GcStrategy, StrategySpec};

/// A named way to make a [`GcStrategy`].
///
/// A table of `tenure.toml` can extend a plugin. Its `options` reach [`Plugin::defaults`], its other
/// keys are laid over the result, and [`Plugin::instantiate`] receives the outcome.
///
/// ```
/// use tenure_core::strategy::{GcStrategy, NoOptions, Plugin, Registry, StrategySpec};
///
/// struct Mine;
///
/// impl Plugin for Mine {
///     const NAME: &str = "mine";
///     const SUMMARY: &str = "Statepoints for references in address space 3";
///     type Options = NoOptions;
///
///     fn defaults(_: &NoOptions) -> Result<StrategySpec, String> {
///         let mut spec = StrategySpec::default();
///         spec.address_spaces = vec![3];
///         Ok(spec)
///     }
///
///     fn instantiate(spec: StrategySpec, _: NoOptions) -> impl GcStrategy {
///         spec
///     }
/// }
///
/// tenure_core::register_plugin!(Mine);
///
/// assert!(Registry::linked()?.names().any(|name| name == "mine"));
/// # Ok::<(), tenure_core::strategy::StrategyError>(())
/// ```
pub trait Plugin: 'static {
    /// The name that `gc` clauses and `extends` use.
    const NAME: &'static str;
    /// One line for `tenure strategies`.
    const SUMMARY: &'static str;
    /// The `options` table. Give it `#[serde(deny_unknown_fields)]`, so that a typo is an error.
    type Options: Default + Serialize + DeserializeOwned;

    /// The strategy's keys under these options, or what is wrong with the options.
    fn defaults(options: &Self::Options) -> Result<StrategySpec, String>;

    /// A hook library that fits the final keys, such as their address spaces. A table's own
    /// `library` takes its place.
    fn library(spec: &StrategySpec, _options: &Self::Options) -> Option<String> {
        spec.library_text.clone()
    }

    /// Makes one context's instance, which must answer [`GcStrategy::spec`] with `spec`. A plugin
    /// without rules of its own returns `spec` itself.
    fn instantiate(spec: StrategySpec, options: Self::Options) -> impl GcStrategy;
}

/// The options of a plugin that has none.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct NoOptions {}

/// Adds a [`Plugin`] to every [`Registry::linked`](crate::strategy::Registry::linked) of the program.
///
/// The linker drops a crate that no source names. `use the_plugin as _;` keeps it.
#[macro_export]
macro_rules! register_plugin {
    ($plugin:ty) => {
        $crate::strategy::inventory::submit! {
            $crate::strategy::Registration::of::<$plugin>()
        }
    };
}

type Factory = fn(StrategySpec, &Table) -> Result<Box<dyn GcStrategy>, String>;

/// A [`Plugin`] without its type.
#[doc(hidden)]
#[derive(Debug, Clone, Copy)]
pub struct Registration {
    pub(super) name: &'static str,
    pub(super) summary: &'static str,
    pub(super) default_options: fn() -> Result<Table, String>,
    pub(super) defaults: fn(&Table) -> Result<StrategySpec, String>,
    pub(super) library: fn(&StrategySpec, &Table) -> Result<Option<String>, String>,
    pub(super) factory: Factory,
}

inventory::collect!(Registration);

impl Registration {
    pub const fn of<P: Plugin>() -> Self {
        Self {
            name: P::NAME,
            summary: P::SUMMARY,
            default_options: || {
                Table::try_from(P::Options::default())
                    .map_err(|error| format!("its options are not a table: {error}"))
            },
            defaults: |options| P::defaults(&typed(options)?),
            library: |spec, options| Ok(P::library(spec, &typed(options)?)),
            factory: |spec, options| Ok(Box::new(P::instantiate(spec, typed(options)?))),
        }
    }
}

pub(super) fn typed<T: DeserializeOwned>(table: &Table) -> Result<T, String> {
    T::deserialize(table.clone()).map_err(|error| error.message().to_owned())
}
