//! Roots, fields and weak references, for MMTk's workers. The nursery is empty by then.

use std::mem;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use mmtk::Mutator;
use mmtk::scheduler::GCWorker;
use mmtk::util::{Address, ObjectReference, OpaquePointer, VMThread, VMWorkerThread};
use mmtk::vm::slot::Slot as _;
use mmtk::vm::{
    ObjectTracer, ObjectTracerContext, ReferenceGlue, RootsWorkFactory, Scanning, SlotVisitor,
};
use tenure_runtime::collector::{Slot, Sweep, Tracer, fail, fibers, model, visit_held, with_roots};

use crate::object::{self, Field};
use crate::{Tenure, huge, lists, lock};

/// What one worker has scanned in this collection. Its address names the worker.
#[derive(Default)]
#[repr(align(128))]
struct Scanned {
    objects: AtomicUsize,
    bytes: AtomicUsize,
    /// The objects of the packet that it has just taken.
    queued: AtomicUsize,
    /// Whether the packet that it is scanning has few.
    is_narrow: AtomicBool,
}

impl Scanned {
    #[inline]
    fn of(worker: VMWorkerThread) -> &'static Self {
        // SAFETY: `worker_name` named the worker after its counts, which are never freed.
        unsafe { worker.0.0.to_address().as_ref() }
    }
}

/// Only one worker writes a count while it traces, so a locked addition would be wasted.
#[inline]
fn add(count: &AtomicUsize, more: usize) {
    count.store(count.load(Relaxed) + more, Relaxed);
}

static WORKERS: Mutex<Vec<&Scanned>> = Mutex::new(Vec::new());
static SWEEP: Mutex<Option<Sweep>> = Mutex::new(None);
/// Whether the sweep waits for objects, and those that have been reached since it last asked.
static IS_WATCHED: AtomicBool = AtomicBool::new(false);
static REACHED: Mutex<Vec<usize>> = Mutex::new(Vec::new());

/// A worker that starts again gets the same.
pub(crate) fn worker_name(ordinal: usize) -> VMWorkerThread {
    let mut workers = lock(&WORKERS);
    while workers.len() <= ordinal {
        workers.push(Box::leak(Box::default()));
    }
    let address = Address::from_ref(workers[ordinal]);
    VMWorkerThread(VMThread(OpaquePointer::from_address(address)))
}

fn total(count: impl Fn(&Scanned) -> &AtomicUsize) -> usize {
    let workers = lock(&WORKERS);
    workers.iter().map(|it| count(it).load(Relaxed)).sum()
}

pub(crate) fn traced_objects() -> usize {
    total(|it| &it.objects)
}

pub(crate) fn traced_bytes() -> usize {
    total(|it| &it.bytes)
}

pub(crate) fn reset_counts() {
    for scanned in lock(&WORKERS).iter() {
        scanned.objects.store(0, Relaxed);
        scanned.bytes.store(0, Relaxed);
    }
}

#[inline]
pub(crate) fn note_reached(object: ObjectReference) {
    #[cold]
    fn note(object: ObjectReference) {
        lock(&REACHED).push(object::to_program(object));
    }
    if IS_WATCHED.load(Relaxed) {
        note(object);
    }
}

impl Scanning<Tenure> for Tenure {
    /// Tracing each field at once is faster than queueing it. MMTk asks for a whole packet before it scans any.
    #[inline]
    fn support_slot_enqueuing(worker: VMWorkerThread, _: ObjectReference) -> bool {
        add(&Scanned::of(worker).queued, 1);
        false
    }

    fn scan_object<V: SlotVisitor<Field>>(_: VMWorkerThread, _: ObjectReference, _: &mut V) {
        unreachable!("no object has its fields queued");
    }

    #[inline]
    fn scan_object_and_trace_edges<T: ObjectTracer>(
        worker: VMWorkerThread,
        object: ObjectReference,
        tracer: &mut T,
    ) {
        note_reached(object);
        let scanned = Scanned::of(worker);
        if let queued @ 1.. = scanned.queued.load(Relaxed) {
            scanned.is_narrow.store(queued <= lists::NARROW, Relaxed);
            scanned.queued.store(0, Relaxed);
        }
        // SAFETY: MMTk scans objects where they now lie.
        unsafe {
            match scanned.is_narrow.load(Relaxed) {
                true => lists::trace_ahead(object, tracer),
                false => trace_fields(object, tracer, |_| true),
            }
        }
        add(&scanned.objects, 1);
        add(&scanned.bytes, object::size(object));
    }

    /// Stacks belong to no thread: all are among the suspended ones.
    fn scan_roots_in_mutator_thread(
        _: VMWorkerThread,
        _: &'static mut Mutator<Tenure>,
        _: impl RootsWorkFactory<Field>,
    ) {
    }

    fn scan_vm_specific_roots(_: VMWorkerThread, mut factory: impl RootsWorkFactory<Field>) {
        const PACKET_SIZE: usize = 4096;
        let mut fields = Vec::new();
        let mut add = |root| fields.push(Field(model().encodings.root(root)));
        with_roots(|roots| {
            // SAFETY: the stacks stay suspended until `resume_mutators` has updated derived pointers.
            unsafe { roots.scan_fibers(fibers(), &mut add) }.unwrap_or_else(|error| fail(error));
            roots.visit_globals(add);
        });
        visit_held(true, |slot| fields.push(Field(slot)));
        for packet in fields.chunks(PACKET_SIZE) {
            factory.create_process_roots_work(packet.to_vec());
        }
    }

    fn process_weak_refs(
        worker: &mut GCWorker<Tenure>,
        context: impl ObjectTracerContext<Tenure>,
    ) -> bool {
        let mut current = lock(&SWEEP);
        let sweep = current.get_or_insert_with(|| Sweep::begin(true));
        // SAFETY: MMTk frees nothing before this has returned false.
        let goes_on = context.with_tracer(worker, |it| unsafe { sweep.step(&mut Retainer(it)) });
        if !goes_on {
            *current = None;
            // SAFETY: the sweep is the last to trace, and the first to free comes after it.
            unsafe { huge::release_dead() };
            IS_WATCHED.store(false, Relaxed);
            lock(&REACHED).clear();
        }
        goes_on
    }

    fn supports_return_barrier() -> bool {
        false
    }

    fn notify_initial_thread_scan_complete(_partial: bool, _: VMWorkerThread) {}

    fn prepare_for_roots_re_scanning() {
        unreachable!("no supported plan scans roots twice");
    }
}

/// # Safety
/// The object must have been traced, and lie here.
#[inline]
pub(crate) unsafe fn trace_fields(
    object: ObjectReference,
    tracer: &mut impl ObjectTracer,
    is_wanted: impl Fn(Slot) -> bool,
) {
    let (model, address) = (model(), object::to_program(object));
    // SAFETY: the caller's promise.
    unsafe {
        match model.encodings.are_plain() {
            true => model.visit_plain_fields(address, |field| {
                if is_wanted(Slot::whole(field as usize)) {
                    trace_plain(field, tracer);
                }
            }),
            false => model.visit_fields(address, |slot| {
                object::check_space(model, slot);
                if is_wanted(slot) {
                    trace(slot, tracer);
                }
            }),
        }
    }
}

/// # Safety
/// The slot must be valid.
#[inline]
unsafe fn trace(slot: Slot, tracer: &mut impl ObjectTracer) {
    let field = Field(slot);
    if let Some(object) = field.load() {
        let traced = tracer.trace_object(object);
        if traced != object {
            field.store(traced);
        }
    }
}

/// The same for a plain address.
#[inline]
unsafe fn trace_plain(slot: *mut usize, tracer: &mut impl ObjectTracer) {
    // SAFETY: the caller's promise.
    if let Some(object) = object::at(unsafe { slot.read_unaligned() }) {
        let traced = tracer.trace_object(object);
        if traced != object {
            // SAFETY: the caller's promise.
            unsafe { slot.write_unaligned(object::to_program(traced)) };
        }
    }
}

struct Retainer<'a, T>(&'a mut T);

impl<T: ObjectTracer> Tracer for Retainer<'_, T> {
    fn object(&self, reference: usize) -> Option<usize> {
        object::in_reference(reference, None).map(object::to_program)
    }

    fn survivor(&self, object: usize) -> Option<usize> {
        object::survivor(object::at(object)?).map(object::to_program)
    }

    unsafe fn retain(&mut self, slot: Slot) {
        // SAFETY: the caller's promise.
        unsafe { trace(slot, self.0) }
    }

    fn newly_reached(&mut self) -> Vec<usize> {
        IS_WATCHED.store(true, Relaxed);
        mem::take(&mut lock(&REACHED))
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
