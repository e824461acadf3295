//! Starting MMTk, at the first allocation: by then the program has described its objects.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use mmtk::util::heap::vm_layout::{BYTES_IN_CHUNK, VMLayout, vm_layout};
use mmtk::util::options::{GCTriggerSelector, Options, PlanSelector};
use mmtk::util::{Address, VMThread};
use mmtk::{MMTK, MMTKBuilder, memory_manager};
use tenure_runtime::collector::{LOWEST_HEAP, fail, model};

use crate::hooks::{BOUNDS, tenure_mmtk_barrier_variable};
use crate::{Tenure, nursery, pages, sizing};

/// Each of Immix's lines starts at a multiple of this.
const WIDEST_ALIGNMENT: usize = 256;

static INSTANCE: OnceLock<Box<MMTK<Tenure>>> = OnceLock::new();
static HAS_BARRIER: OnceLock<bool> = OnceLock::new();
/// MMTk's part of the addresses that compressed references can reach.
static CONFINEMENT: OnceLock<Range<usize>> = OnceLock::new();

pub(crate) fn started() -> Option<&'static MMTK<Tenure>> {
    INSTANCE.get().map(|it| &**it)
}

pub(crate) fn instance() -> &'static MMTK<Tenure> {
    static IS_READY: OnceLock<()> = OnceLock::new();
    // The workers need the instance, and other threads must wait for the workers.
    IS_READY.get_or_init(|| {
        let mmtk = INSTANCE.get_or_init(create);
        memory_manager::initialize_collection(mmtk, VMThread::UNINITIALIZED);
    });
    started().expect("it was just created")
}

pub(crate) fn has_barrier() -> bool {
    *HAS_BARRIER.get_or_init(|| tenure_mmtk_barrier_variable().is_some())
}

/// A module that calls `tenure_write`, and does not inline it, is known only by saying so.
pub(crate) fn use_barrier(is_present: bool) {
    if is_present {
        HAS_BARRIER.get_or_init(|| true);
    }
    if is_present != has_barrier() {
        fail(
            "only a part of this program has the write barrier: lower all its modules with one \
             strategy, and link them into the executable",
        );
    }
}

/// As [`Heap::confine`](tenure_runtime::collector::Heap::confine).
pub(crate) fn confine(reach: usize, is_base_zero: bool) -> usize {
    let usual = VMLayout::default().heap_start.as_usize();
    // No object may lie at the base itself, which stands for null.
    let (base, start) = match is_base_zero {
        true => (0, LOWEST_HEAP + nursery::EXTENT),
        false => (usual - nursery::EXTENT - BYTES_IN_CHUNK, usual),
    };
    CONFINEMENT.get_or_init(|| start..base + reach);
    base
}

fn create() -> Box<MMTK<Tenure>> {
    if model().alignment() > WIDEST_ALIGNMENT {
        fail(format_args!(
            "MMTk aligns objects to at most {WIDEST_ALIGNMENT} bytes, and the tags or the shift need {}",
            model().alignment()
        ));
    }
    let mut builder = MMTKBuilder::new_no_env_vars();
    if let Some(range) = CONFINEMENT.get() {
        let log_space_extent = range.len().next_power_of_two().ilog2() as usize;
        // SAFETY: these are only bounds.
        let [heap_start, heap_end] =
            [range.start, range.end].map(|it| unsafe { Address::from_usize(it) });
        builder.set_vm_layout(VMLayout {
            heap_start,
            heap_end,
            log_space_extent,
            force_use_contiguous_spaces: false,
            ..VMLayout::default()
        });
    }
    choose(&mut builder.options);
    let mmtk = memory_manager::mmtk_init(&builder);
    let layout = vm_layout();
    if has_barrier() {
        let heap = layout.heap_start.as_usize()..layout.heap_end.as_usize();
        let table = nursery::create(heap);
        if let Some(variable) = tenure_mmtk_barrier_variable() {
            variable.store(table, Relaxed);
        }
        sizing::resize_nursery(0, usize::MAX);
    }
    BOUNDS.prefix.store(model().prefix(), Relaxed);
    BOUNDS.start.store(layout.heap_start.as_usize(), Relaxed);
    BOUNDS.length.store(layout.available_bytes(), Relaxed);
    mmtk
}

/// Sets the defaults, lets `MMTK_*` variables change them, and refuses a plan that the program was not lowered for.
fn choose(options: &mut Options) {
    use PlanSelector::{GenCopy, GenImmix, Immix, SemiSpace, StickyImmix};

    // Unless MMTk is told a size, it takes half of the machine's memory as the limit.
    let GCTriggerSelector::FixedHeapSize(usual_limit) = *options.gc_trigger else {
        unreachable!("MMTk's default is a fixed size");
    };
    options
        .plan
        .set(if has_barrier() { GenImmix } else { Immix });
    options.gc_trigger.set(GCTriggerSelector::Delegated);
    // The collections that this library asks for then defragment too.
    options.full_heap_system_gc.set(true);
    // More threads shorten a pause by less than they cost.
    let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
    options.threads.set((cores / 2).clamp(1, 8));
    options.transparent_hugepages.set(true);
    options.no_finalizer.set(true);
    options.no_reference_types.set(true);
    options.read_env_var_settings();

    // MMTk would take them whatever they cost, so only `pages` asks for them.
    if !*options.transparent_hugepages {
        pages::forgo_huge();
    }
    options.transparent_hugepages.set(false);

    let sizes = match *options.gc_trigger {
        GCTriggerSelector::FixedHeapSize(bytes) => bytes..bytes,
        GCTriggerSelector::DynamicHeapSize(least, most) => least..most,
        GCTriggerSelector::Delegated => 0..usual_limit,
    };
    sizing::start(sizes, usual_limit, *options.stress_factor);
    options.gc_trigger.set(GCTriggerSelector::Delegated);

    // The nursery is this library's, so MMTk runs only the old half of a generational plan.
    let plan = match (*options.plan, has_barrier()) {
        (Immix, false) | (GenImmix | StickyImmix, true) => Immix,
        (SemiSpace, false) | (GenCopy, true) => SemiSpace,
        (plan, false) => fail(format_args!(
            "this program has no write barrier, so MMTK_PLAN must be SemiSpace or Immix, not {plan:?}"
        )),
        (plan, true) => fail(format_args!(
            "this program has a write barrier, so MMTK_PLAN must be GenCopy or GenImmix, not {plan:?}"
        )),
    };
    options.plan.set(plan);
}
