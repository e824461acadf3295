//! Each context's own instances of strategies, made on first use.

use once_cell::sync::OnceCell;
use rustc_hash::FxHashSet;

use super::{GcStrategy, Registry, StrategyError};
use crate::Context;
use crate::ir::{GlobalId, ModuleId};

/// The name in a `gc` clause. It indexes the cache, so a warm lookup neither locks nor hashes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct GcName(pub(crate) u32);

pub(crate) type StrategySlot = OnceCell<Result<Box<dyn GcStrategy>, StrategyError>>;

impl Context {
    /// The strategies that it can instantiate.
    #[doc(hidden)]
    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// Interns the name of a strategy, which need not exist.
    #[doc(hidden)]
    pub fn gc_name(&self, name: impl AsRef<[u8]>) -> GcName {
        let name = name.as_ref();
        let create = || (name.into(), OnceCell::new());
        GcName(self.strategies.intern_compact(name, create))
    }

    /// The text of such a name.
    ///
    /// # Panics
    /// If it belongs to another context.
    #[track_caller]
    #[doc(hidden)]
    pub fn gc_name_text(&self, name: GcName) -> &[u8] {
        &self.strategies.at(name.0).0
    }

    /// The strategy of this name. It is instantiated once, even under threads.
    #[inline]
    pub fn strategy(&self, name: GcName) -> Result<&dyn GcStrategy, &StrategyError> {
        let entry = self.strategies.try_at(name.0);
        let (text, slot) = entry.map_err(|_| &StrategyError::ForeignName)?;
        slot.get_or_init(|| self.registry.instantiate(text))
            .as_deref()
    }

    /// The name of a function's strategy: the one that it was lowered under, or else its `gc` name.
    #[inline]
    #[doc(hidden)]
    pub fn strategy_name_of(&self, function: GlobalId) -> Option<GcName> {
        let global = self.global(function);
        let gc = global.as_function()?.gc;
        self.attribute_facts(global.attributes.function)
            .strategy
            .or(gc)
    }

    /// A function's strategy, or `None` if it names none.
    #[inline]
    pub fn strategy_of(
        &self,
        function: GlobalId,
    ) -> Result<Option<&dyn GcStrategy>, &StrategyError> {
        self.strategy_name_of(function)
            .map(|name| self.strategy(name))
            .transpose()
    }

    /// Whether tenure has lowered a function.
    pub fn is_lowered(&self, function: GlobalId) -> bool {
        self.attribute_facts(self.global(function).attributes.function)
            .strategy
            .is_some()
    }

    /// The strategies that a module's functions name, each once, in order of first use.
    #[doc(hidden)]
    pub fn strategies_used(&self, module: ModuleId) -> Vec<GcName> {
        let globals = self.module(module).globals().iter();
        let mut names = Vec::new();
        for name in globals.filter_map(|&global| self.strategy_name_of(global)) {
            names.extend((names.last() != Some(&name)).then_some(name));
        }
        if names.len() > 1 {
            let mut seen = FxHashSet::default();
            names.retain(|&name| seen.insert(name));
        }
        names
    }

    /// Whether any strategy of the registry has a hook of this name.
    #[doc(hidden)]
    pub fn is_hook_name(&self, name: &[u8]) -> bool {
        let names = self.hook_names.get_or_init(|| {
            let recipes = self.registry.0.values();
            let specs: Vec<_> = recipes.filter_map(|recipe| recipe.spec().ok()).collect();
            let hooks = specs.iter().flat_map(|spec| spec.hooks());
            hooks.map(|hook| hook.as_bytes().into()).collect()
        });
        names.contains(name)
    }
}
