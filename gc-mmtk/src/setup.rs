//! Starting MMTk, at the first allocation: by then the program has described its objects.

use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use mmtk::util::heap::vm_layout::{BYTES_IN_CHUNK, VMLayout, vm_layout};
use mmtk::util::metadata::side_metadata::global_side_metadata_vm_base_address;
use mmtk::util::options::{GCTriggerSelector, NurserySize, Options, PlanSelector};
use mmtk::util::{Address, ObjectReference, VMThread};
use mmtk::{MMTK, MMTKBuilder, memory_manager};
use tenure_runtime::collector::{fail, model};

use crate::hooks::{BOUNDS, tenure_mmtk_barrier_variable};
use crate::{Tenure, sizing};

/// Each of Immix's lines starts at a multiple of this.
const WIDEST_ALIGNMENT: usize = 256;

static INSTANCE: OnceLock<Box<MMTK<Tenure>>> = OnceLock::new();
static HAS_BARRIER: OnceLock<bool> = OnceLock::new();
/// The addresses that compressed references can reach.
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

pub(crate) fn is_minor_collection() -> bool {
    let plan = instance().get_plan().generational();
    plan.is_some_and(|it| it.is_current_gc_nursery())
}

pub(crate) fn is_young(object: ObjectReference) -> bool {
    let plan = instance().get_plan().generational();
    plan.is_some_and(|it| it.is_object_in_nursery(object))
}

/// As [`Heap::confine`](tenure_runtime::collector::Heap::confine).
pub(crate) fn confine(reach: usize, is_base_zero: bool) -> usize {
    /// An executable that is not position independent lies below this, with its `brk` heap.
    const LOW: usize = 1 << 31;
    let usual = VMLayout::default().heap_start.as_usize();
    // No object may lie at the base itself, which stands for null.
    let (base, start) = match is_base_zero {
        true => (0, LOW),
        false => (usual - BYTES_IN_CHUNK, usual),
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
    if let Some(table) = tenure_mmtk_barrier_variable() {
        table.store(global_side_metadata_vm_base_address().as_usize(), Relaxed);
    }
    let layout = vm_layout();
    BOUNDS.prefix.store(model().prefix(), Relaxed);
    BOUNDS.start.store(layout.heap_start.as_usize(), Relaxed);
    BOUNDS.length.store(layout.available_bytes(), Relaxed);
    mmtk
}

/// Sets the defaults, lets `MMTK_*` variables change them, and refuses a plan that the program was not lowered for.
fn choose(options: &mut Options) {
    use PlanSelector::{GenCopy, GenImmix, Immix, SemiSpace, StickyImmix};
    /// `sizing` decides within these.
    const ANY_NURSERY: NurserySize = NurserySize::Bounded {
        min: 1 << 20,
        max: 1 << 40,
    };

    // Unless MMTk is told a size, it takes half of the machine's memory as the limit.
    let GCTriggerSelector::FixedHeapSize(usual_limit) = *options.gc_trigger else {
        unreachable!("MMTk's default is a fixed size");
    };
    options
        .plan
        .set(if has_barrier() { StickyImmix } else { Immix });
    options.gc_trigger.set(GCTriggerSelector::Delegated);
    options.nursery.set(ANY_NURSERY);
    // Most pauses are too short to repay waking a thread on each core.
    let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
    options.threads.set((cores / 2).clamp(1, 8));
    options.transparent_hugepages.set(true);
    options.no_finalizer.set(true);
    options.no_reference_types.set(true);
    options.read_env_var_settings();

    let most = vm_layout().available_bytes() / 2;
    sizing::start(match *options.gc_trigger {
        GCTriggerSelector::FixedHeapSize(bytes) => bytes..bytes,
        GCTriggerSelector::DynamicHeapSize(least, most) => least..most,
        GCTriggerSelector::Delegated => 0..usual_limit.min(most),
    });
    options.gc_trigger.set(GCTriggerSelector::Delegated);

    match (*options.plan, has_barrier()) {
        (SemiSpace | Immix, false) | (GenCopy | GenImmix | StickyImmix, true) => {}
        (plan, false) => fail(format_args!(
            "this program has no write barrier, so MMTK_PLAN must be SemiSpace or Immix, not {plan:?}"
        )),
        (plan, true) => fail(format_args!(
            "this program has a write barrier, so MMTK_PLAN must be GenCopy, GenImmix or StickyImmix, not {plan:?}"
        )),
    }
}
