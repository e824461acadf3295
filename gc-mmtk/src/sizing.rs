//! How large the nursery is, and when to collect everything.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use mmtk::Plan;
use mmtk::util::constants::BYTES_IN_PAGE;
use mmtk::util::heap::vm_layout::vm_layout;
use mmtk::util::heap::{GCTriggerPolicy, SpaceStats};

use crate::hooks::STOPPING;
use crate::setup::{instance, started};
use crate::{Tenure, nursery};

const MIB: usize = 1 << 20;
/// MMTk's heap may grow to this, or to two and a half times what lives, before a full collection.
const SMALLEST_BUDGET: usize = 64 * MIB;
/// The nursery has at least this, which the caches hold, unless the limit is near.
const SMALL_NURSERY: usize = 4 * MIB;
/// It has at most this, or half of the old objects' size, or half of the heap's least size.
const USUAL_NURSERY: usize = 32 * MIB;
/// With less than this left for it, the heap is full.
const TINY_NURSERY: usize = MIB / 2;
/// The bytes of nursery that make up for moving one object, and for reading one field.
const OBJECT_COST: usize = 1024;
const FIELD_COST: usize = 64;

/// The heap takes this many bytes before it saves any.
static LEAST: AtomicUsize = AtomicUsize::new(0);
/// 0 until the program or the start-up sets it.
static LIMIT: AtomicUsize = AtomicUsize::new(0);
/// The highest limit that there can be, for which MMTk sets addresses aside.
static CEILING: AtomicUsize = AtomicUsize::new(0);
/// The size of MMTk's heap at which a full collection is due.
static FULL_AT: AtomicUsize = AtomicUsize::new(SMALLEST_BUDGET);
static NURSERY: AtomicUsize = AtomicUsize::new(0);
/// Whether the old objects have ever taken a quarter of the addresses, as they may under compression.
static IS_CRAMPED: AtomicBool = AtomicBool::new(false);
/// `MMTK_STRESS_FACTOR`: the most bytes to allocate between two collections.
static STRESS: AtomicUsize = AtomicUsize::new(usize::MAX);

/// A limit that the program has set stands.
pub(crate) fn start(sizes: Range<usize>, usual_limit: usize, stress: usize) {
    STRESS.store(stress, Relaxed);
    LEAST.store(sizes.start, Relaxed);
    _ = LIMIT.compare_exchange(0, sizes.end, Relaxed, Relaxed);
    // Each space gets twice this, and may have 2 TiB. Large objects of new sizes leave old addresses unused.
    let ceiling = LIMIT.load(Relaxed).max(usual_limit).saturating_mul(16);
    CEILING.store(ceiling.min(1000 << 30), Relaxed);
}

pub(crate) fn set_limit(bytes: usize) {
    LIMIT.store(bytes.max(1), Relaxed);
}

fn limit() -> usize {
    // Beyond half of its addresses, a heap of compressed references could run out of them inside a collection.
    let addresses = vm_layout().available_bytes();
    LIMIT
        .load(Relaxed)
        .min(addresses / 2)
        .min(CEILING.load(Relaxed))
}

pub(crate) fn old_bytes() -> usize {
    instance().get_plan().get_used_pages() * BYTES_IN_PAGE
}

pub(crate) fn nursery() -> usize {
    NURSERY.load(Relaxed)
}

/// A larger object starts in MMTk's heap. Each of its spaces keeps the addresses that it once had, so a
/// large one may find none. An allocation can then ask the handler, but a collection cannot.
pub(crate) fn largest_young() -> usize {
    match IS_CRAMPED.load(Relaxed) {
        true => BYTES_IN_PAGE,
        false => MIB,
    }
}

/// Sizes the empty nursery. All of it may survive, so it takes at most half of the room that is left.
pub(crate) fn resize_nursery(old_bytes: usize, wanted: usize) {
    IS_CRAMPED.fetch_or(old_bytes > vm_layout().available_bytes() / 4, Relaxed);
    let largest = USUAL_NURSERY
        .max(old_bytes.max(LEAST.load(Relaxed)) / 2)
        .min(nursery::EXTENT);
    let room = match limit().saturating_sub(old_bytes) {
        ..TINY_NURSERY => 0,
        left => (left / 2).max(TINY_NURSERY),
    };
    let size = wanted.clamp(SMALL_NURSERY, largest).min(room);
    NURSERY.store(size.min(STRESS.load(Relaxed)), Relaxed);
    nursery::release_beyond(room.min(largest));
}

pub(crate) fn after_minor(objects: usize, fields: usize) {
    // Survival comes in bursts, so it shrinks slowly.
    let wanted = (objects * OBJECT_COST + fields * FIELD_COST).max(nursery() / 4 * 3);
    resize_nursery(old_bytes(), wanted);
}

/// `live` is the sum of the survivors' sizes. The blocks that they keep may be many times that.
pub(crate) fn after_full(live: usize) {
    let used = old_bytes();
    let budget = (live / 2 * 5).max(SMALLEST_BUDGET);
    FULL_AT.store(budget.max(used + budget / 4), Relaxed);
    if nursery::exists() {
        resize_nursery(used, nursery().max(USUAL_NURSERY));
    }
}

/// Whether to collect everything before MMTk's heap grows by this much.
pub(crate) fn is_full_collection_due(more: usize) -> bool {
    let (used, least) = (old_bytes() + more, LEAST.load(Relaxed));
    let needed = used + 2 * nursery().clamp(TINY_NURSERY, SMALL_NURSERY);
    nursery::exists() && needed > limit() || used > FULL_AT.load(Relaxed) && needed > least
}

pub(crate) fn is_over_limit() -> bool {
    old_bytes() > limit()
}

pub(crate) fn lacks_room_for_nursery() -> bool {
    old_bytes() + 2 * TINY_NURSERY > limit()
}

/// Has MMTk collect by itself only at the limit.
pub(crate) struct AtLimit;

impl GCTriggerPolicy<Tenure> for AtLimit {
    fn is_gc_required(
        &self,
        is_space_full: bool,
        space: Option<SpaceStats<Tenure>>,
        plan: &dyn Plan<VM = Tenure>,
    ) -> bool {
        plan.collection_required(is_space_full, space)
    }

    fn is_heap_full(&self, plan: &dyn Plan<VM = Tenure>) -> bool {
        plan.get_reserved_pages() > self.get_max_heap_size_in_pages()
    }

    fn get_current_heap_size_in_pages(&self) -> usize {
        // Immix evacuates only into the room that is left, so at the limit it could not defragment.
        let pages = self.get_max_heap_size_in_pages();
        pages + usize::from(STOPPING.load(Relaxed)) * pages / 4
    }

    fn get_max_heap_size_in_pages(&self) -> usize {
        // As it starts, MMTk sizes its spaces by this for good, and the program may yet raise the limit.
        let bytes = started().map_or(CEILING.load(Relaxed), |_| limit());
        bytes.div_ceil(BYTES_IN_PAGE)
    }

    fn can_heap_size_grow(&self) -> bool {
        false
    }
}
