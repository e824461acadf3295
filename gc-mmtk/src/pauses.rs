//! Stopping and resuming the program: for a minor collection, and for a full one, as MMTk asks.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use mmtk::Mutator;
use mmtk::util::alloc::AllocationError;
use mmtk::util::heap::GCTriggerPolicy;
use mmtk::util::{VMMutatorThread, VMThread, VMWorkerThread};
use mmtk::vm::{ActivePlan, Collection, GCThreadContext};
use tenure_runtime::collector::{self, Outcome, Pause, collections, fail, with_roots};

use crate::hooks::STOPPING;
use crate::setup::instance;
use crate::{Tenure, lock, minor, mutators, nursery, sizing, tracing, workers};

/// That of a full collection, with the bytes that were in use when it began.
static PAUSE: Mutex<Option<(Pause, usize)>> = Mutex::new(None);
static FULL_COLLECTIONS: AtomicU64 = AtomicU64::new(0);

fn used_bytes() -> usize {
    sizing::old_bytes() + nursery::used().len()
}

/// Empties the nursery, unless another thread gets there first.
///
/// # Safety
/// The program's tables and layout must be truthful.
pub(crate) unsafe fn collect_minor() {
    let seen = collections();
    collector::park_during(|| {
        let Some(pause) = Pause::begin(&STOPPING, Some(seen)) else {
            return;
        };
        let bytes_before = used_bytes();
        // SAFETY: the caller's promise, and no thread runs.
        let objects = unsafe { minor::collect(false) } as u64;
        pause.end(Outcome {
            is_full: false,
            objects,
            bytes_before,
            bytes_after: used_bytes(),
        });
    });
}

pub(crate) fn collect_full() {
    instance().handle_user_collection_request(mutators::name(mutators::current()), true, true);
}

impl Collection<Tenure> for Tenure {
    fn stop_all_mutators<F: FnMut(&'static mut Mutator<Tenure>)>(_: VMWorkerThread, visit: F) {
        let pause = Pause::begin(&STOPPING, None).expect("it has no condition");
        *lock(&PAUSE) = Some((pause, used_bytes()));
        if nursery::exists() {
            // SAFETY: no thread runs. MMTk has not begun, and takes the survivors for new objects.
            unsafe { minor::collect(true) };
        }
        tracing::reset_counts();
        Self::mutators().for_each(visit);
    }

    fn resume_mutators(_: VMWorkerThread) {
        // SAFETY: the scanned stacks are still suspended.
        with_roots(|roots| unsafe { roots.update_derived() });
        let pause = lock(&PAUSE).take();
        let (pause, bytes_before) = pause.expect("MMTk resumes what it has stopped");
        sizing::after_full(tracing::traced_bytes());
        FULL_COLLECTIONS.fetch_add(1, Relaxed);
        pause.end(Outcome {
            is_full: true,
            objects: tracing::traced_objects() as u64,
            bytes_before,
            bytes_after: used_bytes(),
        });
    }

    /// The collection that MMTk has requested cannot end while this thread runs. Minor ones may come first.
    fn block_for_gc(_: VMMutatorThread) {
        let before = FULL_COLLECTIONS.load(Relaxed);
        while FULL_COLLECTIONS.load(Relaxed) == before {
            collector::park(collections() + 1);
        }
    }

    fn spawn_gc_thread(_: VMThread, GCThreadContext::Worker(worker): GCThreadContext<Tenure>) {
        workers::spawn(worker);
    }

    fn out_of_memory(_: VMThread, error: AllocationError) {
        match error {
            // The allocation gives nothing, and its caller asks the program's handler.
            AllocationError::HeapOutOfMemory => {}
            AllocationError::MmapOutOfMemory => fail("the system is out of memory"),
        }
    }

    fn create_gc_trigger() -> Box<dyn GCTriggerPolicy<Tenure>> {
        Box::new(sizing::AtLimit)
    }
}
