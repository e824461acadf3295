//! When to collect, and when to collect everything.
//!
//! The aim is that tracing costs a fixed share of allocating, in as little memory as that allows.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use mmtk::util::constants::BYTES_IN_PAGE;
use mmtk::util::heap::{GCTriggerPolicy, SpaceStats};
use mmtk::{MMTK, Plan};

use crate::{Tenure, setup, tracing};

const MIB: usize = 1 << 20;
const SMALLEST_NURSERY: usize = 4 * MIB;
/// It may be larger in a heap that is.
const USUAL_NURSERY: usize = 32 * MIB;
/// The nursery aims to be this many times as large as what a minor collection traces.
const NURSERY_RATIO: usize = 16;
/// Old objects may grow by this much, or double, before a full collection.
const SLACK: usize = 32 * MIB;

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
    /// What must be left after a minor collection for the next to be a full one.
    full_at: AtomicUsize,
    nursery: AtomicUsize,
    /// What the threads that wait for this collection have asked for.
    pending: AtomicUsize,
}

fn tune(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |it| it.parse().unwrap())
}

impl Default for Sizing {
    fn default() -> Self {
        let least = LEAST.load(Relaxed);
        let nursery = tune("T_MIN", SMALLEST_NURSERY >> 20) << 20;
        let first = match setup::has_barrier() {
            true => nursery,
            false => SLACK.max(least),
        };
        Self {
            collect_at: first.into(),
            full_at: SLACK.max(least / 2).into(),
            nursery: nursery.into(),
            pending: 0.into(),
        }
    }
}

impl Sizing {
    /// How many bytes may be allocated before the next collection.
    fn plan_next(&self, plan: &dyn Plan<VM = Tenure>) -> usize {
        let (used, least) = (used_bytes(plan), LEAST.load(Relaxed));
        let growth = used.max(tune("T_SLACK", SLACK >> 20) << 20);
        let Some(generations) = plan.generational() else {
            return growth.max(least.saturating_sub(used));
        };
        if generations.last_collection_full_heap() {
            // Near the limit, old garbage must leave room for a nursery.
            let room = LIMIT.load(Relaxed).saturating_sub(used) / 2;
            let growth = growth.max((least / 2).saturating_sub(used));
            self.full_at.store(used + growth.min(room), Relaxed);
        } else {
            let wanted = tracing::traced_bytes() * tune("T_RATIO", NURSERY_RATIO);
            // Shrinking saves no memory at once, and survival comes in bursts.
            let kept = self.nursery.load(Relaxed) / 4 * 3;
            let largest = (tune("T_MAX", USUAL_NURSERY >> 20) << 20)
                .max(used / 2)
                .max(least / 4);
            let nursery = wanted
                .max(kept)
                .clamp(tune("T_MIN", SMALLEST_NURSERY >> 20) << 20, largest);
            self.nursery.store(nursery, Relaxed);
            if used > self.full_at.load(Relaxed) {
                generations.force_full_heap_collection();
            }
        }
        self.nursery.load(Relaxed)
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
