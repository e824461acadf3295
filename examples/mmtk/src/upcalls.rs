//! What MMTk asks of a runtime.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;

use mmtk::util::alloc::AllocationError;
use mmtk::util::{
    Address, ObjectReference, OpaquePointer, VMMutatorThread, VMThread, VMWorkerThread,
};
use mmtk::vm::{
    ActivePlan, Collection, GCThreadContext, ReferenceGlue, RootsWorkFactory, Scanning, SlotVisitor,
};
use mmtk::{Mutator, memory_manager};
use tenure_runtime::Root;

use crate::object::{self, Field};
use crate::{Tenure, fail, instance, world};

/// The objects that one worker scanned in this collection. Its address names the worker.
#[derive(Default)]
#[repr(align(128))]
struct Scanned(AtomicU64);

static WORKERS: Mutex<Vec<&Scanned>> = Mutex::new(Vec::new());

fn workers() -> std::sync::MutexGuard<'static, Vec<&'static Scanned>> {
    WORKERS.lock().expect("a panic aborts")
}

impl Collection<Tenure> for Tenure {
    fn stop_all_mutators<F: FnMut(&'static mut Mutator<Tenure>)>(_: VMWorkerThread, visit: F) {
        let mutators = world::stop().mutators();
        mutators.into_iter().for_each(visit);
    }

    fn resume_mutators(_: VMWorkerThread) {
        let survivors = workers()
            .iter()
            .map(|count| count.0.swap(0, Ordering::Relaxed))
            .sum();
        world::resume(survivors);
    }

    fn block_for_gc(_: VMMutatorThread) {
        world::wait_for_collection();
    }

    fn spawn_gc_thread(_: VMThread, GCThreadContext::Worker(worker): GCThreadContext<Tenure>) {
        let scanned: &Scanned = Box::leak(Box::default());
        workers().push(scanned);
        let name = VMWorkerThread(VMThread(OpaquePointer::from_address(Address::from_ref(
            scanned,
        ))));
        thread::spawn(move || memory_manager::start_worker(instance(), name, worker));
    }

    fn out_of_memory(_: VMThread, error: AllocationError) {
        match error {
            AllocationError::HeapOutOfMemory => {
                fail("the heap is full; MMTK_GC_TRIGGER sets its size")
            }
            AllocationError::MmapOutOfMemory => fail("the system is out of memory"),
        }
    }
}

impl Scanning<Tenure> for Tenure {
    fn scan_object<V: SlotVisitor<Field>>(
        worker: VMWorkerThread,
        object: ObjectReference,
        visitor: &mut V,
    ) {
        // SAFETY: `spawn_gc_thread` named the worker after its counter, which is never freed.
        let Scanned(count) = unsafe { worker.0.0.to_address().as_ref() };
        // Only this worker writes it now, so a locked addition would be wasted.
        count.store(count.load(Ordering::Relaxed) + 1, Ordering::Relaxed);
        object::fields(object).for_each(|field| visitor.visit_slot(field));
    }

    fn scan_roots_in_mutator_thread(
        _: VMWorkerThread,
        mutator: &'static mut Mutator<Tenure>,
        factory: impl RootsWorkFactory<Field>,
    ) {
        report_roots(factory, |world, visit| {
            let frames = *world.frames(mutator);
            // SAFETY: the thread stays parked until `world::resume` has updated derived pointers.
            unsafe { world.roots.scan(&*frames, visit) }.unwrap_or_else(|error| fail(error));
        });
    }

    fn scan_vm_specific_roots(_: VMWorkerThread, factory: impl RootsWorkFactory<Field>) {
        report_roots(factory, |world, visit| world.roots.visit_globals(visit));
    }

    fn supports_return_barrier() -> bool {
        false
    }

    fn notify_initial_thread_scan_complete(_partial: bool, _: VMWorkerThread) {}

    fn prepare_for_roots_re_scanning() {
        unreachable!("no supported plan scans roots twice");
    }
}

fn report_roots(
    mut factory: impl RootsWorkFactory<Field>,
    find: impl FnOnce(&mut world::World, &mut dyn FnMut(Root)),
) {
    const PACKET_SIZE: usize = 4096;
    let mut fields = Vec::new();
    find(&mut world::lock(), &mut |root| {
        fields.push(Field(root.slot as usize))
    });
    for packet in fields.chunks(PACKET_SIZE) {
        factory.create_process_roots_work(packet.to_vec());
    }
}

impl ActivePlan<Tenure> for Tenure {
    fn is_mutator(thread: VMThread) -> bool {
        world::is_current(thread)
    }

    fn mutator(thread: VMMutatorThread) -> &'static mut Mutator<Tenure> {
        // SAFETY: `world::name` made the name from this address.
        unsafe { thread.0.0.to_address().as_mut_ref() }
    }

    fn mutators<'a>() -> Box<dyn Iterator<Item = &'a mut Mutator<Tenure>> + 'a> {
        let mutators: Vec<&'a mut Mutator<Tenure>> = world::lock().mutators();
        Box::new(mutators.into_iter())
    }

    fn number_of_mutators() -> usize {
        world::lock().thread_count()
    }
}

/// MMTk calls none of this: `configure` turns weak references and finalizers off.
impl ReferenceGlue<Tenure> for Tenure {
    type FinalizableType = ObjectReference;

    fn clear_referent(_: ObjectReference) {}

    fn get_referent(_: ObjectReference) -> Option<ObjectReference> {
        None
    }

    fn set_referent(_: ObjectReference, _: ObjectReference) {}

    fn enqueue_references(_: &[ObjectReference], _: VMWorkerThread) {}
}
