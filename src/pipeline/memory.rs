//! Keeping a long-lived pipeline small.

use std::collections::HashSet;

use tenure_core::Context;
use tenure_link::{Collection, Collector};

use super::Pipeline;
use super::input::BYTES_READ;

impl Pipeline {
    /// Collects if the context has grown as much as the `[collection]` table asks.
    pub fn collect_if_due(&mut self) -> Option<Collection> {
        self.collector.is_due(&self.context).then(|| self.collect())
    }

    /// Frees dead globals, then dead constants and metadata, then the text of each input that has
    /// no global left. Pin what you still need and no module uses.
    pub fn collect(&mut self) -> Collection {
        let collection = self.run_collector(Collector::collect);
        self.phase("collect", Self::forget_unused_sources);
        collection
    }

    /// Removes every module and its text. Returns the bytes that it has ever read, which bound what
    /// stays behind.
    pub(crate) fn clear(&mut self) -> u64 {
        for module in Vec::from_iter(self.context.modules()) {
            self.context.remove_module(module);
            self.soundness.forget(module);
        }
        self.sources.retain(|_| false);
        let read = self.stats.counts.get(BYTES_READ);
        read.copied().unwrap_or_default()
    }

    pub(super) fn run_collector(
        &mut self,
        run: fn(&mut Collector, &mut Context) -> Collection,
    ) -> Collection {
        let collection = self.phase("collect", |this| {
            run(&mut this.collector, &mut this.context)
        });
        self.stats.collections.record(collection);
        collection
    }

    fn forget_unused_sources(&mut self) {
        let (context, mut in_use) = (&self.context, HashSet::new());
        for module in context.modules().map(|id| context.module(id)) {
            let globals = module.globals().iter();
            let locations = globals.filter_map(|&id| context.global(id).location);
            in_use.extend(locations.chain(module.location).map(|at| at.source));
        }
        self.sources.retain(|source| in_use.contains(&source));
    }
}
