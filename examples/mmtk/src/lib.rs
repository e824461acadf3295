//! An MMTk binding for code that tenure lowered. `hooks.ll` has its fast paths.
//!
//! [`object`] lays objects out, [`world`] stops threads, [`upcalls`] answers MMTk, and [`api`] is
//! what programs call.

mod api;
mod object;
mod upcalls;
mod world;

use std::fmt::Display;
use std::ops::Range;
use std::sync::OnceLock;

use mmtk::util::VMThread;
use mmtk::util::heap::vm_layout::vm_layout;
use mmtk::util::metadata::side_metadata::global_side_metadata_vm_base_address;
use mmtk::util::options::{GCTriggerSelector, PlanSelector};
use mmtk::vm::VMBinding;
use mmtk::vm::slot::UnimplementedMemorySlice;
use mmtk::{MMTK, MMTKBuilder, memory_manager};

/// The heap grows between these sizes unless `MMTK_GC_TRIGGER` says otherwise.
const DEFAULT_HEAP: GCTriggerSelector = GCTriggerSelector::DynamicHeapSize(32 << 20, 16 << 30);
/// The addresses that the write barrier of `hooks.ll` takes for the heap.
const BARRIER_HEAP: Range<usize> = 0x200_0000_0000..0x2200_0000_0000;
const FAILURE_STATUS: i32 = 70;

static INSTANCE: OnceLock<Box<MMTK<Tenure>>> = OnceLock::new();

#[derive(Default)]
struct Tenure;

impl VMBinding for Tenure {
    type VMObjectModel = Self;
    type VMScanning = Self;
    type VMCollection = Self;
    type VMActivePlan = Self;
    type VMReferenceGlue = Self;
    type VMSlot = object::Field;
    // The barrier remembers whole objects, so it never describes a slice of one.
    type VMMemorySlice = UnimplementedMemorySlice<object::Field>;

    const MIN_ALIGNMENT: usize = object::WORD;
    const MAX_ALIGNMENT: usize = object::WORD;
    const USE_ALLOCATION_OFFSET: bool = false;
}

fn instance() -> &'static MMTK<Tenure> {
    INSTANCE.get().expect("MMTk starts before the program")
}

/// Runs before `main`. `log_bits` is the write barrier's variable, if the program has that barrier.
#[unsafe(no_mangle)]
extern "C" fn tenure_mmtk_start(log_bits: Option<&mut usize>) {
    let builder = configure(log_bits.is_some());
    let mmtk = INSTANCE.get_or_init(|| memory_manager::mmtk_init(&builder));
    if let Some(log_bits) = log_bits {
        let layout = vm_layout();
        if (layout.heap_start.as_usize()..layout.heap_end.as_usize()) != BARRIER_HEAP {
            fail("the heap is not where the write barrier expects it");
        }
        *log_bits = global_side_metadata_vm_base_address().as_usize();
    }
    memory_manager::initialize_collection(mmtk, VMThread::UNINITIALIZED);
    world::attach();
}

/// Reads MMTk's `MMTK_*` variables, and refuses a plan that the program was not lowered for.
fn configure(has_barrier: bool) -> MMTKBuilder {
    use PlanSelector::{GenCopy, GenImmix, Immix, SemiSpace, StickyImmix};

    let mut builder = MMTKBuilder::new_no_env_vars();
    let options = &mut builder.options;
    options.plan.set(if has_barrier { GenImmix } else { Immix });
    options.gc_trigger.set(DEFAULT_HEAP);
    options.transparent_hugepages.set(true);
    options.no_finalizer.set(true);
    options.no_reference_types.set(true);
    options.read_env_var_settings();
    match (*options.plan, has_barrier) {
        (SemiSpace | Immix, false) | (GenCopy | GenImmix | StickyImmix, true) => builder,
        (plan, false) => fail(format_args!(
            "this program has no write barrier, so MMTK_PLAN must be SemiSpace or Immix, not {plan:?}"
        )),
        (plan, true) => fail(format_args!(
            "this program has a write barrier, so MMTK_PLAN must be GenCopy, GenImmix or StickyImmix, not {plan:?}"
        )),
    }
}

fn fail(message: impl Display) -> ! {
    // SAFETY: a null stream means all of them.
    unsafe { libc::fflush(std::ptr::null_mut()) };
    eprintln!("tenure-mmtk: error: {message}");
    // SAFETY: it has no preconditions. Exit handlers are skipped, as they might use the heap.
    unsafe { libc::_exit(FAILURE_STATUS) }
}
