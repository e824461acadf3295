//! Stopping and resuming the program, as MMTk asks.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread;

use mmtk::util::alloc::AllocationError;
use mmtk::util::heap::GCTriggerPolicy;
use mmtk::util::{ObjectReference, VMMutatorThread, VMThread, VMWorkerThread};
use mmtk::vm::{ActivePlan, Collection, GCThreadContext, ReferenceGlue};
use mmtk::{Mutator, memory_manager};
use tenure_runtime::collector::{self, Outcome, Pause, fail, with_roots};

use crate::hooks::STOPPING;
use crate::setup::{self, instance};
use crate::sizing::{Sizing, used_bytes};
use crate::{Tenure, tracing};

/// With the bytes that were in use when it began.
static PAUSE: Mutex<Option<(Pause, usize)>> = Mutex::new(None);
static FULL_COLLECTIONS: AtomicU64 = AtomicU64::new(0);

pub(crate) fn full_collections() -> u64 {
    FULL_COLLECTIONS.load(Relaxed)
}

impl Collection<Tenure> for Tenure {
    fn stop_all_mutators<F: FnMut(&'static mut Mutator<Tenure>)>(_: VMWorkerThread, visit: F) {
        STOPPING.store(true, Relaxed);
        let pause = (Pause::begin(), used_bytes(instance().get_plan()));
        *PAUSE.lock().expect("a panic ends the process") = Some(pause);
        tracing::reset_counts();
        Self::mutators().for_each(visit);
    }

    fn resume_mutators(_: VMWorkerThread) {
        // SAFETY: the scanned stacks are still suspended.
        with_roots(|roots| unsafe { roots.update_derived() });
        let pause = PAUSE.lock().expect("a panic ends the process").take();
        let (pause, bytes_before) = pause.expect("MMTk resumes what it has stopped");
        let is_full = !setup::is_minor_collection();
        FULL_COLLECTIONS.fetch_add(is_full.into(), Relaxed);
        STOPPING.store(false, Relaxed);
        pause.end(Outcome {
            is_full,
            objects: tracing::traced_objects() as u64,
            bytes_before,
            bytes_after: used_bytes(instance().get_plan()),
        });
    }

    /// The collection that MMTk has requested may not have begun yet, and cannot end while this thread runs.
    fn block_for_gc(_: VMMutatorThread) {
        collector::park(collector::collections() + 1);
    }

    fn spawn_gc_thread(_: VMThread, GCThreadContext::Worker(worker): GCThreadContext<Tenure>) {
        let name = tracing::new_worker();
        thread::spawn(move || memory_manager::start_worker(instance(), name, worker));
    }

    fn out_of_memory(_: VMThread, error: AllocationError) {
        match error {
            // The allocation gives nothing, and its caller asks the program's handler.
            AllocationError::HeapOutOfMemory => {}
            AllocationError::MmapOutOfMemory => fail("the system is out of memory"),
        }
    }

    fn create_gc_trigger() -> Box<dyn GCTriggerPolicy<Tenure>> {
        Box::<Sizing>::default()
    }
}

/// MMTk calls none of this: `setup` turns its own weak references and finalizers off.
impl ReferenceGlue<Tenure> for Tenure {
    type FinalizableType = ObjectReference;

    fn clear_referent(_: ObjectReference) {}

    fn get_referent(_: ObjectReference) -> Option<ObjectReference> {
        None
    }

    fn set_referent(_: ObjectReference, _: ObjectReference) {}

    fn enqueue_references(_: &[ObjectReference], _: VMWorkerThread) {}
}
