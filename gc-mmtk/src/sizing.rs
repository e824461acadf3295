//! When to collect, and when to collect everything.
//!
//! After each full collection the heap gets a budget, in proportion to what lives. New objects may fill
//! what is left of it, but the nursery stays small enough for the caches while few of them survive.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mmtk::util::constants::BYTES_IN_PAGE;
use mmtk::util::heap::{GCTriggerPolicy, SpaceStats};
use mmtk::{MMTK, Plan};

use crate::{Tenure, setup, tracing};

const MIB: usize = 1 << 20;
const SMALLEST_BUDGET: usize = 64 * MIB;
/// The budget is this many halves of what lives.
const BUDGET_HALVES: usize = 5;
const SMALLEST_NURSERY: usize = 4 * MIB;
/// The nursery aims to be this many times as large as what a minor collection traces.
const NURSERY_RATIO: usize = 64;

/// The heap takes this many bytes before it saves any.
static LEAST: AtomicUsize = AtomicUsize::new(0);
/// 0 until the program or the start-up sets it.
static LIMIT: AtomicUsize = AtomicUsize::new(0);

/// A limit that the program has set stands.
pub(crate) fn start(sizes: Range<usize>) {
    LEAST.store(sizes.start, Relaxed);
    _ = LIMIT.compare_exchange(0, sizes.end, Relaxed, Relaxed);
}

pub(crate) fn set_limit(bytes: usize) {
    LIMIT.store(bytes.max(1), Relaxed);
}

pub(crate) fn used_bytes(plan: &dyn Plan<VM = Tenure>) -> usize {
    plan.get_used_pages() * BYTES_IN_PAGE
}

/// All are in bytes.
pub(crate) struct Sizing {
    /// The heap's size at which the next collection starts.
    collect_at: AtomicUsize,
    /// Its size after the last full collection.
    live: AtomicUsize,
    nursery: AtomicUsize,
    /// What the threads that wait for this collection have asked for.
    pending: AtomicUsize,
}

fn tune(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |it| it.parse().unwrap())
}

fn budget(live: usize) -> usize {
    let wanted = (live / 2 * tune("T_HALVES", BUDGET_HALVES))
        .max(tune("T_BUDGET", SMALLEST_BUDGET >> 20) << 20);
    wanted.max(LEAST.load(Relaxed)).min(LIMIT.load(Relaxed))
}

impl Default for Sizing {
    fn default() -> Self {
        let first = match setup::has_barrier() {
            true => tune("T_FIRST", SMALLEST_NURSERY >> 20) << 20,
            false => budget(0),
        };
        Self {
            collect_at: first.into(),
            live: 0.into(),
            nursery: first.into(),
            pending: 0.into(),
        }
    }
}

impl Sizing {
    /// How many bytes may be allocated before the next collection.
    fn plan_next(&self, plan: &dyn Plan<VM = Tenure>) -> usize {
        let used = used_bytes(plan);
        let after_minor = plan
            .generational()
            .filter(|it| !it.last_collection_full_heap());
        if after_minor.is_none() {
            self.live.store(used, Relaxed);
        }
        let live = self.live.load(Relaxed);
        let [room, whole_room] = [used, live].map(|it| budget(live).saturating_sub(it));
        if let Some(generations) = after_minor {
            // Each minor collection also sweeps all blocks, and survival comes in bursts.
            let least = (tune("T_MIN", SMALLEST_NURSERY >> 20) << 20).max(used / 8);
            let kept = self.nursery.load(Relaxed).min(whole_room) / 2;
            let wanted = tracing::traced_bytes() * tune("T_RATIO", NURSERY_RATIO);
            self.nursery.store(wanted.max(kept).max(least), Relaxed);
            if room < whole_room / tune("T_FULL", 3) {
                generations.force_full_heap_collection();
            }
        }
        match plan.generational() {
            Some(_) => room.min(self.nursery.load(Relaxed)).max(SMALLEST_NURSERY),
            None => room.max(SMALLEST_NURSERY),
        }
    }
}

impl GCTriggerPolicy<Tenure> for Sizing {
    fn on_pending_allocation(&self, pages: usize) {
        self.pending.fetch_add(pages * BYTES_IN_PAGE, Relaxed);
    }

    fn on_gc_end(&self, mmtk: &'static MMTK<Tenure>) {
        let plan = mmtk.get_plan();
        let allowed = self.plan_next(plan) + self.pending.swap(0, Relaxed);
        self.collect_at.store(used_bytes(plan) + allowed, Relaxed);
    }

    fn is_gc_required(
        &self,
        is_space_full: bool,
        space: Option<SpaceStats<Tenure>>,
        plan: &dyn Plan<VM = Tenure>,
    ) -> bool {
        plan.collection_required(is_space_full, space)
            || used_bytes(plan) > self.collect_at.load(Relaxed)
    }

    fn is_heap_full(&self, plan: &dyn Plan<VM = Tenure>) -> bool {
        plan.get_reserved_pages() > self.get_max_heap_size_in_pages()
    }

    fn get_current_heap_size_in_pages(&self) -> usize {
        self.get_max_heap_size_in_pages()
    }

    fn get_max_heap_size_in_pages(&self) -> usize {
        LIMIT.load(Relaxed).div_ceil(BYTES_IN_PAGE)
    }

    fn can_heap_size_grow(&self) -> bool {
        false
    }
}
