//! Collecting a whole context whenever it has grown enough.

use std::time::Instant;

use tenure_core::Context;
use tenure_core::lifetime::{CollectionPolicy, Kind, Kinds, Removed};

use super::{Collection, is_discardable, is_wanted_by_any_strategy, remove_unused};

/// Keeps a long-lived context small. Call [`Collector::collect_if_due`] wherever every handle that
/// you still need is pinned or in use by a module.
///
/// A collection runs global DCE on each module and then one sweep. Since more code may come, it
/// keeps the hooks of every strategy in the registry.
#[derive(Debug, Clone, Default)]
pub struct Collector {
    policy: CollectionPolicy,
    survivors: usize,
}

impl Collector {
    /// A collector that has not run yet.
    pub fn new(policy: CollectionPolicy) -> Self {
        Self {
            policy,
            ..Self::default()
        }
    }

    /// When it collects, and what.
    #[doc(hidden)]
    pub fn policy(&self) -> &CollectionPolicy {
        &self.policy
    }

    /// Whether the context has grown as much as the policy asks. It takes constant time.
    #[doc(hidden)]
    pub fn is_due(&self, context: &Context) -> bool {
        let growth = context.census().total().saturating_sub(self.survivors);
        let share = self.survivors.saturating_mul(self.policy.growth_percent) / 100;
        self.policy.enabled && growth >= share.max(self.policy.min_growth).max(1)
    }

    /// Collects if a collection [is due](Collector::is_due).
    pub fn collect_if_due(&mut self, context: &mut Context) -> Option<Collection> {
        self.is_due(context).then(|| self.collect(context))
    }

    /// Collects now. The host objects of dead globals are dropped last, after the sweep.
    pub fn collect(&mut self, context: &mut Context) -> Collection {
        self.run(context, self.policy.globals, self.policy.release)
    }

    /// A lighter collection that changes no module, as suits the middle of a link: it frees only
    /// constants and metadata.
    #[doc(hidden)]
    pub fn sweep_constants(&mut self, context: &mut Context) -> Collection {
        let kinds = self
            .policy
            .release
            .without(Kind::Attributes)
            .without(Kind::Types);
        self.run(context, false, kinds)
    }

    fn run(&mut self, context: &mut Context, globals: bool, kinds: Kinds) -> Collection {
        let start = Instant::now();
        let modules: Vec<_> = context.modules().filter(|_| globals).collect();
        let remove = |module| {
            remove_unused(context, module, |context, id| {
                let global = context.global(id);
                !is_discardable(global) || is_wanted_by_any_strategy(context, global)
            })
        };
        let removed: Vec<_> = modules.into_iter().map(remove).collect();
        let freed = context.reclaim(kinds);
        self.survivors = context.census().total();
        let collection = Collection {
            globals: removed.iter().map(Removed::globals).sum::<usize>() as u64,
            constants: freed.constants as u64,
            nanoseconds: start.elapsed().as_nanos().try_into().unwrap_or(u64::MAX),
        };
        drop(removed);
        collection
    }
}
