//! Phase times and counts.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use tenure_link::CollectionStats;

use super::Pipeline;

/// What a [`Pipeline`] has done.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Stats {
    /// The elapsed time of each phase, in order of first start.
    pub phases: Vec<(&'static str, Duration)>,
    /// How often each thing happened, by a name such as `polls placed`.
    pub counts: BTreeMap<&'static str, u64>,
    /// What collections of the context freed, and how long they took.
    pub collections: CollectionStats,
}

impl Stats {
    pub(super) fn count(&mut self, name: &'static str, amount: u64) {
        *self.counts.entry(name).or_default() += amount;
    }
}

impl Pipeline {
    /// Calls `listener` with the name of each phase as it starts.
    pub(crate) fn on_phase(&mut self, listener: impl Fn(&'static str) + Send + Sync + 'static) {
        self.phase_listener = Some(Box::new(listener));
    }

    pub(crate) fn phase<R>(&mut self, name: &'static str, work: impl FnOnce(&mut Self) -> R) -> R {
        if let Some(listener) = &self.phase_listener {
            listener(name);
        }
        let start = Instant::now();
        let result = work(self);
        let phases = &mut self.stats.phases;
        match phases.iter_mut().find(|(known, _)| *known == name) {
            Some((_, total)) => *total += start.elapsed(),
            None => phases.push((name, start.elapsed())),
        }
        result
    }
}
